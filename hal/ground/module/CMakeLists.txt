orrery_layer(ground_module PRIVATE Orrery::ground Orrery::scenario)
