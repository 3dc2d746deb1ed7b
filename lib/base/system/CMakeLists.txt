orrery_layer(system PUBLIC Orrery::core PRIVATE PkgConfig::elf PkgConfig::seccomp)
