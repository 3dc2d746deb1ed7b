orrery_layer(export PUBLIC Orrery::inputs PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
