orrery_layer(sim PUBLIC Orrery::data Orrery::maths Orrery::system Threads::Threads
             PRIVATE fmt::fmt PkgConfig::xxhash)
