# The built programs, driven from outside as users drive them. One test for each file.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  string(REGEX REPLACE "^test_" "" topic ${name})
  if(topic IN_LIST passed_over)
    continue()
  endif()
  add_test(NAME system.${name} COMMAND Python3::Interpreter -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(
    system.${name}
    PROPERTIES TIMEOUT 600 ENVIRONMENT
               "ORRERY_BUILD=${PROJECT_BINARY_DIR};ORRERY_SANITIZE=${ORRERY_SANITIZE}")
  # DDS shares its ports, so its suites take turns too.
  file(STRINGS ${suite} paced REGEX "realtime|dds|\"pps\"|wheels.yaml")
  if(NOT paced STREQUAL "")
    set_tests_properties(system.${name} PROPERTIES ${takes_a_core})
  endif()
endforeach()
