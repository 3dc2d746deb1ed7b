set(flight_sources main.c control.c ground.c sensors.c wheels.c)

# It stands for a user's program, so it has none of Orrery's sanitizers.
add_executable(attitude_control ${flight_sources} platform_linux.c)
target_compile_definitions(attitude_control PRIVATE _DEFAULT_SOURCE)
target_compile_options(attitude_control PRIVATE -g -fno-sanitize=all)
target_link_options(attitude_control PRIVATE -fno-sanitize=all)
target_link_libraries(attitude_control PRIVATE Threads::Threads)
set_target_properties(attitude_control PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                                  UNITY_BUILD OFF)

if("cortex-m3" IN_LIST ORRERY_FLIGHT_BOARDS)
  file(GLOB headers *.h)
  orrery_flight_program(attitude ${flight_sources} platform_cortex_m3.c BOARDS cortex-m3
                        DEPENDS ${headers})
endif()

file(GLOB files CONFIGURE_DEPENDS *.yaml *.dbc *.xml *.mjs)
foreach(file IN LISTS files)
  configure_file(${file} . COPYONLY)
endforeach()
