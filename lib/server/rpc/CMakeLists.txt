orrery_layer(rpc PUBLIC Orrery::data Orrery::system nlohmann_json::nlohmann_json PRIVATE orrery_asio fmt::fmt)
