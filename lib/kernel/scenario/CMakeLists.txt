orrery_layer(scenario PUBLIC Orrery::sim Orrery::config Orrery::worker PRIVATE fmt::fmt)
