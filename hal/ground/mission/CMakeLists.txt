orrery_layer(mission PUBLIC Orrery::layout Orrery::config PRIVATE fmt::fmt)
