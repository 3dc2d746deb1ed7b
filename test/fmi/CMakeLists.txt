orrery_test(Orrery::fmi)
# The test of the heap borrows the control tests' counter.
target_sources(fmi_test PRIVATE ../support/heap_watch.cpp)
target_compile_definitions(fmi_test PRIVATE FMU_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

add_library(lag_model MODULE models/lag.c models/lag_fmi2.c models/lag_fmi3.c)
add_library(echo_model MODULE models/echo.c)
# The system tests write descriptions for this one.
add_library(probe_model MODULE models/probe.c)
foreach(model lag_model echo_model probe_model)
  target_link_libraries(${model} PRIVATE Orrery::fmi_header)
  target_compile_options(${model} PRIVATE -Wno-unused-parameter)
  set_target_properties(${model} PROPERTIES UNITY_BUILD OFF)
endforeach()

orrery_fmu(Lag2 LIBRARY lag_model DESCRIPTION models/lag2.xml RESOURCES models/lag_resources FMI 2)
orrery_fmu(Lag3 LIBRARY lag_model DESCRIPTION models/lag3.xml RESOURCES models/lag_resources)
orrery_fmu(Echo LIBRARY echo_model DESCRIPTION models/echo.xml)
add_dependencies(fmi_test Lag2_fmu Lag3_fmu Echo_fmu probe_model)
