orrery_layer(run PUBLIC Orrery::checks Orrery::replay PRIVATE Orrery::methods Orrery::realtime fmt::fmt)
