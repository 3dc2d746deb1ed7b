orrery_layer(compare PUBLIC Orrery::inputs PRIVATE fmt::fmt)
