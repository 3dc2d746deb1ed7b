orrery_layer(writer PUBLIC Orrery::inputs PRIVATE Orrery::bus Orrery::checkpoint PkgConfig::xxhash fmt::fmt)
