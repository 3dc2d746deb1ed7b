orrery_layer(
  journal
  PUBLIC Orrery::mil1553 Orrery::scenario Orrery::system
  PRIVATE Orrery::bus Orrery::chapter10 Orrery::obc
          PkgConfig::sqlite PkgConfig::xxhash PkgConfig::zstd fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(orrery_journal PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
