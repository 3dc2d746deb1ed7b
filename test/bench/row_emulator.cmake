if(COMMAND orrery_flight_program)
  foreach(seconds 1 21)
    orrery_flight_program(busy_guest_${seconds} busy_guest.c BOARDS leon3 cortex-m3 riscv32
                          FLAGS -DSECONDS=${seconds})
    add_dependencies(benchmarks busy_guest_${seconds})
  endforeach()
  add_dependencies(benchmarks pps_clock)
endif()
