orrery_layer(
  methods
  PUBLIC Orrery::run
  PRIVATE Orrery::realtime orrery_asio fmt::fmt)
target_compile_definitions(orrery_methods PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
