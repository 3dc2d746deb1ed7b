orrery_layer(replay PUBLIC Orrery::checkpoint Orrery::compare PRIVATE fmt::fmt)
target_compile_definitions(orrery_replay PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
