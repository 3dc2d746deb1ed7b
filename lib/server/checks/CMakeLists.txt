orrery_layer(checks PUBLIC Orrery::rpc Orrery::sim PRIVATE Orrery::bus Orrery::obc fmt::fmt)
