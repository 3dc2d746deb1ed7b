orrery_test(Orrery::emulator)

# Without the cross compiler, the tests that need a flight program skip.
target_compile_definitions(emulator_test PRIVATE PROBE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
if(COMMAND orrery_flight_program)
  file(GLOB probe_headers probe*.h)
  orrery_flight_program(emulator_probe probe.c DEPENDS ${probe_headers})
  orrery_flight_program(uart_probe uart_probe.c)
  orrery_flight_program(uart_talker uart_talker.c BOARDS cortex-m3 riscv32)
  orrery_flight_program(debugged debugged.c)
  add_dependencies(emulator_test emulator_probe uart_probe)
endif()
