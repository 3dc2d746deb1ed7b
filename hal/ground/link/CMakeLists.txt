orrery_layer(ground PUBLIC Orrery::obc Orrery::peer PRIVATE fmt::fmt)
