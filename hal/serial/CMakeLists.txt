orrery_layer(serial PUBLIC Orrery::network PRIVATE Orrery::packets)
