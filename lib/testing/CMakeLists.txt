orrery_layer(testing PUBLIC Orrery::control PRIVATE fmt::fmt)
target_compile_definitions(orrery_testing PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
# Its time goes on waiting for other processes, and optimising all this JSON takes minutes.
target_compile_options(orrery_testing PRIVATE $<$<CONFIG:Release>:-O1>)

add_subdirectory(procedure)
orrery_assets(report report/report.css)
