orrery_layer(spacewire PUBLIC Orrery::network PRIVATE Orrery::packets fmt::fmt)
