orrery_layer(xtce PUBLIC Orrery::mission PRIVATE Orrery::system PkgConfig::pugixml fmt::fmt)
