orrery_layer(writer PUBLIC Orrery::inputs PRIVATE PkgConfig::xxhash fmt::fmt)
