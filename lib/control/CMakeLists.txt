orrery_layer(
  control
  PUBLIC Orrery::journal nlohmann_json::nlohmann_json
  PRIVATE Orrery::bus Orrery::chapter10 Orrery::obc Orrery::realtime fmt::fmt)
target_link_libraries(orrery_control PRIVATE orrery_asio)
target_compile_definitions(orrery_control PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
