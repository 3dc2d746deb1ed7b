pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
orrery_layer(system PUBLIC Orrery::core PRIVATE PkgConfig::seccomp)
