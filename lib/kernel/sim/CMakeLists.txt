orrery_layer(sim PUBLIC Orrery::data Threads::Threads PRIVATE fmt::fmt PkgConfig::xxhash)
