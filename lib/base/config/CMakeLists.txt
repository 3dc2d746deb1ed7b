orrery_layer(config PUBLIC Orrery::core PRIVATE Orrery::system fmt::fmt PkgConfig::yaml utf8cpp)
