orrery_layer(writer PUBLIC Orrery::inputs PRIVATE Orrery::bus PkgConfig::xxhash fmt::fmt)
