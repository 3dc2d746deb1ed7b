# SIS is compiled, unchanged, from GDB's sources as Debian's gdb-source package installs them.

find_file(ORRERY_GDB_SOURCE gdb.tar.xz PATHS /usr/src NO_DEFAULT_PATH
          DOC "GDB's sources, for the ERC32 emulator")
if(NOT ORRERY_GDB_SOURCE OR NOT EXISTS "${ORRERY_GDB_SOURCE}")
  message(STATUS "No ERC32 emulator: gdb-source is not installed")
  return()
endif()

set(sis ${CMAKE_CURRENT_BINARY_DIR}/gdb/sim/erc32)
set(stamp ${CMAKE_CURRENT_BINARY_DIR}/unpacked)
if(${ORRERY_GDB_SOURCE} IS_NEWER_THAN ${stamp})
  execute_process(
    COMMAND tar --extract --touch --occurrence --file ${ORRERY_GDB_SOURCE} gdb/sim/erc32
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(WARNING "No ERC32 emulator: ${ORRERY_GDB_SOURCE} cannot be unpacked; it takes xz-utils")
    return()
  endif()
  file(TOUCH ${stamp})
endif()

# All that these three files need of the headers which GDB's own build would give them.
set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
foreach(empty defs.h dis-asm.h sim/callback.h)
  file(CONFIGURE OUTPUT ${headers}/${empty} CONTENT "")
endforeach()
file(CONFIGURE OUTPUT ${headers}/ansidecl.h CONTENT "#define ATTRIBUTE_UNUSED\n")
file(CONFIGURE OUTPUT ${headers}/sim/sim.h CONTENT "typedef struct sim_state* SIM_DESC;\n")
file(CONFIGURE OUTPUT ${headers}/sim-config.h
     CONTENT "#include <endian.h>\n#define HOST_BYTE_ORDER BYTE_ORDER\n")

add_executable(orrery-erc32 host.c ${sis}/exec.c ${sis}/float.c)
set_source_files_properties(${sis}/exec.c ${sis}/float.c PROPERTIES COMPILE_OPTIONS -w)
target_include_directories(orrery-erc32 SYSTEM PRIVATE ${sis} ${headers})
target_compile_definitions(orrery-erc32 PRIVATE FAST_UART)
# SIS reads floats as integers, lets sums overflow, and changes the rounding mode.
target_compile_options(orrery-erc32 PRIVATE -fno-strict-aliasing -fwrapv -frounding-math)
# host.c includes a source of SIS, whose variables have short names.
target_compile_options(orrery-erc32 PRIVATE -Wno-shadow)
target_link_libraries(orrery-erc32 PRIVATE m)
orrery_back_end(orrery-erc32)
