orrery_layer(checks PUBLIC Orrery::rpc Orrery::sim PRIVATE fmt::fmt)
