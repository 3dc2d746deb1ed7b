orrery_layer(system PUBLIC Orrery::core PRIVATE PkgConfig::seccomp)
