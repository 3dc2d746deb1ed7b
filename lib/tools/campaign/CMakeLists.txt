orrery_layer(campaign PUBLIC Orrery::rpc Orrery::run_file PRIVATE fmt::fmt)
target_compile_definitions(orrery_campaign PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
# Its time goes on waiting for other processes, and optimising all this JSON takes minutes.
target_compile_options(orrery_campaign PRIVATE $<$<CONFIG:Release>:-O1>)

add_subdirectory(procedure)
orrery_assets(report report/report.css)
