find_program(ORRERY_SPARC_CC sparc64-linux-gnu-gcc DOC "Compiles the examples' flight software")
find_program(ORRERY_ARM_CC arm-none-eabi-gcc DOC "Compiles it for the Cortex-M3")
find_program(ORRERY_RISCV_CC riscv64-unknown-elf-gcc DOC "Compiles it for the RISC-V")

set(boards)
if(ORRERY_SPARC_CC)
  list(APPEND boards leon3 erc32)
endif()
if(ORRERY_ARM_CC)
  list(APPEND boards cortex-m3)
endif()
if(ORRERY_RISCV_CC)
  list(APPEND boards riscv32)
endif()
set(ORRERY_FLIGHT_BOARDS ${boards} CACHE INTERNAL "The boards that have a compiler")
if(NOT boards)
  message(STATUS "No flight software examples: no cross compiler is installed")
  return()
endif()

# orrery_flight_program(NAME SOURCE... [BOARDS BOARD...] [FLAGS FLAG...] [DEPENDS HEADER...])
#
# The target NAME builds NAME-BOARD.elf in the current binary folder, for each board that has a
# compiler.
function(orrery_flight_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "BOARDS;FLAGS;DEPENDS")
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  file(GLOB shared ${here}/*.h ${here}/*.ld ${here}/*.S)

  set(sparc ${ORRERY_SPARC_CC} -m32 -msoft-float -fno-pic -no-pie -T ${here}/program.ld
            ${here}/start.S)
  set(leon3 ${sparc} -mcpu=leon3 -Wl,--defsym=ram_start=0x40000000)
  set(erc32 ${sparc} -mcpu=cypress -Wl,--defsym=ram_start=0x02000000)
  set(cortex-m3 ${ORRERY_ARM_CC} -mcpu=cortex-m3 -T ${here}/cortex-m3.ld)
  set(riscv32 ${ORRERY_RISCV_CC} -march=rv32imac -misa-spec=2.2 -mabi=ilp32 -T ${here}/riscv32.ld)
  set(cortex-m3_libraries -lgcc)
  set(riscv32_libraries -lgcc)

  set(images)
  foreach(board ${ORRERY_FLIGHT_BOARDS})
    if(arg_BOARDS AND NOT board IN_LIST arg_BOARDS)
      continue()
    endif()
    set(sources ${here}/${board}.c ${here}/runtime.c ${arg_UNPARSED_ARGUMENTS})
    add_custom_command(
      OUTPUT ${name}-${board}.elf
      COMMAND ${${board}} -O2 -g -ffile-prefix-map=${CMAKE_SOURCE_DIR}=.
              -ffile-prefix-map=${CMAKE_BINARY_DIR}=.
              -Wall -Wextra -I ${here} ${arg_FLAGS} -ffreestanding -nostdlib
              -static -Wl,--build-id=none,-z,noexecstack,--no-warn-rwx-segments
              -o ${name}-${board}.elf ${sources} ${${board}_libraries}
      DEPENDS ${sources} ${shared} ${arg_DEPENDS}
      VERBATIM)
    list(APPEND images ${name}-${board}.elf)
  endforeach()
  add_custom_target(${name} ALL DEPENDS ${images})
endfunction()

orrery_flight_program(pps_clock pps_clock.c)
orrery_flight_program(wheel_control wheel_control.c)
orrery_flight_program(uart_echo uart_echo.c)

set(destination ${CMAKE_INSTALL_DATADIR}/orrery/examples/flight_software)
configure_file(echo.mjs echo.mjs COPYONLY)

foreach(board ${boards})
  set(bus_window 0x80000500)
  if(board STREQUAL riscv32)
    set(bus_window 0x40000500)
  endif()
  configure_file(wheel.yaml.in wheel-${board}.yaml @ONLY)
  configure_file(echo.yaml.in echo-${board}.yaml @ONLY)
  foreach(file wheel-${board}.yaml wheel_control-${board}.elf echo-${board}.yaml
               uart_echo-${board}.elf pps_clock-${board}.elf)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${destination})
  endforeach()
endforeach()
