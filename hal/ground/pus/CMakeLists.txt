orrery_layer(pus PUBLIC Orrery::core)
