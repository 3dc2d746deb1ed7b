# The model and the peers that bench.py runs.

pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(smi_events MODULE smi_events.c)
target_link_libraries(smi_events PRIVATE Orrery::smi_header)

add_executable(flag_bounce flag_bounce.cpp)

foreach(peer systemc_events systemc_wheels)
  add_executable(${peer} ${peer}.cpp)
  target_link_libraries(${peer} PRIVATE PkgConfig::systemc)
  # SystemC links only with code of the standard that it was built for.
  set_target_properties(${peer} PROPERTIES CXX_STANDARD 17)
endforeach()

add_executable(tcp_ping_pong tcp_ping_pong.cpp)

add_custom_target(benchmarks DEPENDS orrery orreryd flag_bounce smi_events systemc_events
                                     systemc_wheels tcp_ping_pong)

# A row that needs programs of its own builds them in row_NAME.cmake.
file(GLOB rows CONFIGURE_DEPENDS row_*.cmake)
foreach(row IN LISTS rows)
  include(${row})
endforeach()
