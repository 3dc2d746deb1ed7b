orrery_layer(worker PUBLIC Orrery::sim Orrery::system PRIVATE fmt::fmt)
