orrery_layer(rpc PUBLIC Orrery::sim Orrery::system nlohmann_json::nlohmann_json PRIVATE orrery_asio fmt::fmt)
