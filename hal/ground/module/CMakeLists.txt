orrery_layer(ground_module PRIVATE Orrery::ground Orrery::methods fmt::fmt)
