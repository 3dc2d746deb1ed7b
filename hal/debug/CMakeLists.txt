pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
orrery_layer(debug PUBLIC Orrery::system PRIVATE fmt::fmt PkgConfig::dw PkgConfig::elf)
