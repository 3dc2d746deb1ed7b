orrery_layer(checkpoint PUBLIC Orrery::writer PRIVATE PkgConfig::xxhash fmt::fmt)
target_compile_definitions(orrery_checkpoint PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
