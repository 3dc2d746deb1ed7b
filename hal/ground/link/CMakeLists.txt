orrery_layer(ground PUBLIC Orrery::network Orrery::obc Orrery::system Orrery::config PRIVATE fmt::fmt)
