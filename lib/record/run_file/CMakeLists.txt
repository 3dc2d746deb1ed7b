orrery_layer(
  run_file
  PUBLIC Orrery::scenario Orrery::system
  PRIVATE PkgConfig::sqlite PkgConfig::xxhash PkgConfig::zstd fmt::fmt nlohmann_json::nlohmann_json
          yaml-cpp)
target_compile_definitions(orrery_run_file PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
