orrery_layer(spacecraft PRIVATE Orrery::obc Orrery::scenario)
