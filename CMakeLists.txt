cmake_minimum_required(VERSION 3.25)
project(
  Orrery
  VERSION 0.1.0
  DESCRIPTION "Real-time hardware-in-the-loop spacecraft simulator"
  LANGUAGES C CXX)

option(ORRERY_TESTS "Build the tests" OFF)
option(ORRERY_BENCHMARKS "Build the benchmarks" OFF)
option(ORRERY_PRECOMPILE "Precompile the libraries' headers; for Clang at -O0" OFF)
set(ORRERY_SANITIZE "" CACHE STRING "Value for -fsanitize=, or empty")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

add_subdirectory(lib/smi)
foreach(group lib/base lib/kernel lib/hosts lib/record lib/server lib/tools lib/spacecraft hal)
  orrery_add_layers(${group})
endforeach()
orrery_check_layers()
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

if(ORRERY_PRECOMPILE)
  include(cmake/Precompile.cmake)
endif()
