# What both programs share.
add_library(
  orrery_daemon STATIC console_log.cpp crash_guard.cpp registry.cpp simulator_process.cpp)
target_link_libraries(
  orrery_daemon
  PUBLIC Orrery::bus
         Orrery::card
         Orrery::chapter10
         Orrery::export
         Orrery::methods
         Orrery::emulator
         Orrery::fmi
         Orrery::ground
         Orrery::models
         Orrery::obc
         Orrery::peer
         Orrery::pps
         Orrery::realtime
         Orrery::smi
         Orrery::sync
         fmt::fmt)
target_include_directories(orrery_daemon PUBLIC ${PROJECT_SOURCE_DIR})

add_executable(orreryd orreryd_main.cpp service.cpp systemd.cpp)
target_link_libraries(orreryd PRIVATE orrery_daemon CLI11::CLI11 PkgConfig::systemd)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(orrery orrery_main.cpp ${command_sources})
target_link_libraries(orrery PRIVATE orrery_daemon Orrery::console Orrery::campaign CLI11::CLI11)
add_dependencies(orrery orrery_assets)

# Parsing a command line is not worth the time that optimising CLI11 takes.
set_source_files_properties(
  orreryd_main.cpp orrery_main.cpp
  PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS ORRERY_VERSION="${PROJECT_VERSION}")

install(TARGETS orreryd orrery)
install(FILES ${PROJECT_SOURCE_DIR}/docs/man/orrery.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/docs/man/orreryd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
