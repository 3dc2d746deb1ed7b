orrery_layer(ground_module PUBLIC Orrery::mission Orrery::rpc PRIVATE Orrery::ground Orrery::methods fmt::fmt)
