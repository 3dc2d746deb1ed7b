orrery_layer(mib PUBLIC Orrery::mission PRIVATE Orrery::system fmt::fmt)
