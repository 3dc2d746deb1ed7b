orrery_layer(chapter10 PUBLIC Orrery::mil1553 Orrery::system PRIVATE fmt::fmt)
