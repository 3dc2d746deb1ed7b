set(models ${PROJECT_SOURCE_DIR}/test/fmi/models)
foreach(lag bench_lag bench_lag_without_globals)
  add_library(${lag} MODULE ${models}/lag.c ${models}/lag_fmi3.c)
  target_link_libraries(${lag} PRIVATE Orrery::fmi_header)
  target_compile_options(${lag} PRIVATE -Wno-unused-parameter)
endforeach()
target_compile_definitions(bench_lag_without_globals PRIVATE LAG_WITHOUT_GLOBALS)
orrery_fmu(Lag3 LIBRARY bench_lag DESCRIPTION ${models}/lag3.xml RESOURCES ${models}/lag_resources
           OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/bench_lag.fmu)

add_executable(fmu_bare_loop row_fmu.c)
target_link_libraries(fmu_bare_loop PRIVATE Orrery::fmi_header ${CMAKE_DL_LIBS})

add_dependencies(benchmarks bench_lag_fmu bench_lag_without_globals fmu_bare_loop)
