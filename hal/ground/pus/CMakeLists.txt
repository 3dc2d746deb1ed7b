orrery_layer(pus PUBLIC Orrery::core PRIVATE fmt::fmt)
