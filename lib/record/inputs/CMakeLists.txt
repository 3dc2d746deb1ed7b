orrery_layer(inputs PUBLIC Orrery::run_file PRIVATE Orrery::obc fmt::fmt)
