# What both programs share, with every layer of hal/.
add_library(
  orrery_daemon STATIC console_log.cpp crash_guard.cpp registry.cpp simulator_process.cpp)
get_property(hal_layers GLOBAL PROPERTY orrery_layers_of_hal)
target_link_libraries(
  orrery_daemon
  PUBLIC ${hal_layers}
         Orrery::export
         Orrery::fmi
         Orrery::methods
         Orrery::realtime
         Orrery::smi
         Orrery::spacecraft
         Orrery::sync
         fmt::fmt)
target_include_directories(orrery_daemon PUBLIC ${PROJECT_SOURCE_DIR})
target_link_options(orrery_daemon INTERFACE ${ORRERY_FIXED_ADDRESS})

add_library(orreryd_objects OBJECT orreryd_main.cpp service.cpp systemd.cpp)
target_link_libraries(orreryd_objects PUBLIC orrery_daemon PRIVATE CLI11::CLI11 PkgConfig::systemd)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(orrery_objects OBJECT orrery_main.cpp ${command_sources})
target_link_libraries(
  orrery_objects PUBLIC orrery_daemon PRIVATE Orrery::console Orrery::campaign CLI11::CLI11)

foreach(program orrery orreryd)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE ${program}_objects)
endforeach()
add_dependencies(orrery orrery_assets)

# orrery_programs(NAME SOURCE...)
#
# Builds both programs again, as NAME_orrery and NAME_orreryd in the folder bin-NAME, with the
# extra_module() that the sources define.
function(orrery_programs name)
  add_library(${name}_module OBJECT ${ARGN})
  target_link_libraries(${name}_module PRIVATE orrery_daemon)
  foreach(program orrery orreryd)
    add_executable(${name}_${program})
    target_link_libraries(${name}_${program} PRIVATE ${name}_module ${program}_objects)
    set_target_properties(
      ${name}_${program} PROPERTIES OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY
                                                           ${PROJECT_BINARY_DIR}/bin-${name})
  endforeach()
  add_dependencies(${name}_orrery orrery_assets)
endfunction()

# Parsing a command line is not worth the time that optimising CLI11 fully takes. But the whole
# program gets the standard library's templates from these files, so -O0 would slow all of it.
set_source_files_properties(
  orreryd_main.cpp orrery_main.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>
             COMPILE_DEFINITIONS ORRERY_VERSION="${PROJECT_VERSION}")

install(TARGETS orreryd orrery)
install(FILES ${PROJECT_SOURCE_DIR}/docs/man/orrery.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/docs/man/orreryd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
