orrery_layer(core PUBLIC tl::expected)
