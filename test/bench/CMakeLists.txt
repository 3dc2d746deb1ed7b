# The model and the peers that bench.py runs.

pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(smi_events MODULE smi_events.c)
target_link_libraries(smi_events PRIVATE Orrery::smi_header)

set(models global_wheel pendulum timekeeper wheel)
foreach(model IN LISTS models)
  orrery_add_model(bench_${model} models/${model}.c OPTIONS -D_POSIX_C_SOURCE=200809L)
endforeach()
list(TRANSFORM models PREPEND bench_)

add_executable(bare_copies bare_copies.cpp)
target_link_libraries(bare_copies PRIVATE Orrery::smi_header ${CMAKE_DL_LIBS})
set_target_properties(bare_copies PROPERTIES ENABLE_EXPORTS ON)

add_executable(flag_bounce flag_bounce.cpp)

foreach(peer systemc_events systemc_wheels)
  add_executable(${peer} ${peer}.cpp)
  target_link_libraries(${peer} PRIVATE PkgConfig::systemc)
  # SystemC links only with code of the standard that it was built for.
  set_target_properties(${peer} PROPERTIES CXX_STANDARD 17)
endforeach()

add_executable(tcp_ping_pong tcp_ping_pong.cpp)

add_custom_target(benchmarks DEPENDS orrery orreryd flag_bounce smi_events systemc_events
                                     systemc_wheels tcp_ping_pong bare_copies ${models})

# A row that needs programs of its own builds them in row_NAME.cmake.
file(GLOB rows CONFIGURE_DEPENDS row_*.cmake)
foreach(row IN LISTS rows)
  include(${row})
endforeach()
