orrery_layer(can PUBLIC Orrery::can_protocol PRIVATE Orrery::dbc Orrery::packets fmt::fmt)
