orrery_layer(run PUBLIC Orrery::checks Orrery::replay PRIVATE Orrery::realtime fmt::fmt)
