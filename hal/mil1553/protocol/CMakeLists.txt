orrery_layer(mil1553 PUBLIC Orrery::core PRIVATE fmt::fmt)
