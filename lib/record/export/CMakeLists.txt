orrery_layer(export PUBLIC Orrery::inputs PRIVATE Orrery::chapter10 fmt::fmt nlohmann_json::nlohmann_json)
