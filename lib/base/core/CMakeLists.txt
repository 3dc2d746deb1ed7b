orrery_layer(core PUBLIC tl::expected PRIVATE utf8cpp)
