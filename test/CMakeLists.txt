find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# These add no thread of their own, so ThreadSanitizer would spend minutes on them and learn nothing.
set(passed_over "")
if(ORRERY_SANITIZE STREQUAL thread)
  set(passed_over bus campaign_files campaign_reports campaign_sources card commanding config data
                  equipment faults files fmi fmu fmu_start fuzz mil1553 models obc package peer
                  procedure_inputs pus seeds spacecraft toy_bus tutorial units verdicts wires)
  list(APPEND passed_over can capture dbc decode icd layout mission rmap shadows)
  list(APPEND passed_over decode_packets mib packet_rules xtce xtce_data xtce_export)
  # These take the ways between threads that procedures, recording, monitor, socket and streams do.
  list(APPEND passed_over evidence procedure_actions procedure_verdicts run_files verbs)
  # These take the ways between threads that emulator, debugging and serial do.
  list(APPEND passed_over computers flight_software linux uarts)
  # It cannot see the order that libgfortran and the dynamic linker keep inside themselves.
  list(APPEND passed_over languages)
endif()
# These test the manual, the build and CI's own scripts, which no sanitizer changes.
if(ORRERY_SANITIZE)
  list(APPEND passed_over docs layers skips)
endif()

# Properties of a test that takes SCHED_FIFO: two of them at once could starve a small machine.
set(takes_a_core RESOURCE_LOCK realtime)

# orrery_test(LIBRARY... [PROPERTIES NAME VALUE...]): the program FOLDER_test, from the C++ files of
# the current folder.
function(orrery_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" PROPERTIES)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ..)
  target_link_libraries(${folder}_test PRIVATE ${arg_UNPARSED_ARGUMENTS} GTest::gmock_main rapidcheck)
  # Optimising test bodies doubles the build time and shows nothing more.
  target_compile_options(${folder}_test PRIVATE -O0)
  target_link_options(${folder}_test PRIVATE ${ORRERY_FIXED_ADDRESS})
  set_property(GLOBAL APPEND PROPERTY orrery_tests ${folder}_test)
  if(folder IN_LIST passed_over)
    set_target_properties(${folder}_test PROPERTIES EXCLUDE_FROM_ALL ON)
  else()
    gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST TEST_PREFIX ${folder}.
                         PROPERTIES TIMEOUT 300 ENVIRONMENT RC_PARAMS=seed=1 ${arg_PROPERTIES})
  endif()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM lists bench/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
