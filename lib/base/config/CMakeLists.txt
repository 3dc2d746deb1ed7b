orrery_layer(config PUBLIC Orrery::core PRIVATE fmt::fmt yaml-cpp)
