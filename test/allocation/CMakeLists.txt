orrery_test(orrery_daemon)
target_sources(allocation_test PRIVATE ../support/heap_watch.cpp)
set_source_files_properties(../support/heap_watch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(busy_model MODULE busy_model.c)
target_link_libraries(busy_model PRIVATE Orrery::smi_header)
add_library(device_model MODULE device_model.c)
target_link_libraries(device_model PRIVATE Orrery::smi_header)
add_dependencies(allocation_test busy_model device_model orrery attitude_control)
if(TARGET wheel_control)
  add_dependencies(allocation_test wheel_control)
endif()
if(TARGET attitude)
  add_dependencies(allocation_test attitude)
endif()
target_compile_definitions(
  allocation_test
  PRIVATE BUSY_MODEL="$<TARGET_FILE:busy_model>" ORRERY_PROGRAM="$<TARGET_FILE:orrery>"
          EXAMPLE_DBC="${PROJECT_SOURCE_DIR}/examples/dbc/platform.dbc"
          EXAMPLE_XTCE="${PROJECT_SOURCE_DIR}/examples/packets/wheel.xml"
          DEVICE_MODEL="$<TARGET_FILE:device_model>"
          ATTITUDE_CONTROL="${PROJECT_BINARY_DIR}/examples/attitude_control"
          FLIGHT_SOFTWARE="${PROJECT_BINARY_DIR}/examples/flight_software")
