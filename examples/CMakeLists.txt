set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(two_wheels two_wheels.cpp)
target_link_libraries(two_wheels PRIVATE Orrery::sim Orrery::realtime)

add_library(thermostat MODULE thermostat/thermostat.c)
target_link_libraries(thermostat PRIVATE Orrery::smi_header)
configure_file(thermostat/thermostat.yaml . COPYONLY)

# A larger example builds itself.
file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
# Others use the function that this one defines.
list(PREPEND lists flight_software/CMakeLists.txt)
list(REMOVE_DUPLICATES lists)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
