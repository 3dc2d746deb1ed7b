cmake_minimum_required(VERSION 3.25)
project(
  Orrery
  VERSION 0.1.0
  DESCRIPTION "Real-time hardware-in-the-loop spacecraft simulator"
  LANGUAGES C CXX)

option(ORRERY_TESTS "Build the tests" OFF)
option(ORRERY_BENCHMARKS "Build the benchmarks" OFF)
set(ORRERY_SANITIZE "" CACHE STRING "Value for -fsanitize=, or empty")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

# From the bottom up: a layer may use only those before it.
add_subdirectory(lib/core)
add_subdirectory(lib/system)
add_subdirectory(lib/config)
add_subdirectory(lib/data)
add_subdirectory(lib/sim)
add_subdirectory(lib/realtime)
add_subdirectory(lib/sync)
add_subdirectory(lib/smi)
add_subdirectory(lib/worker)
add_subdirectory(lib/emulator)
add_subdirectory(lib/fmi)
add_subdirectory(lib/pus)
add_subdirectory(lib/mil1553)
add_subdirectory(lib/chapter10)
add_subdirectory(lib/models)
add_subdirectory(hal/card)
add_subdirectory(hal/bus)
add_subdirectory(hal/pps)
add_subdirectory(hal/peer)
add_subdirectory(lib/obc)
add_subdirectory(hal/ground)
add_subdirectory(lib/scenario)
add_subdirectory(lib/journal)
add_subdirectory(lib/control)
add_subdirectory(lib/testing)
add_subdirectory(lib/console)
add_subdirectory(daemon)
add_subdirectory(examples)

add_subdirectory(systemd)
add_subdirectory(packaging)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/orrery)

if(ORRERY_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()

if(ORRERY_BENCHMARKS)
  add_subdirectory(test/bench)
endif()
