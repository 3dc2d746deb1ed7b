pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

# The C calls, for the importer and for our own FMUs.
add_library(orrery_fmi_header INTERFACE)
add_library(Orrery::fmi_header ALIAS orrery_fmi_header)
target_include_directories(orrery_fmi_header
                           INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
install(DIRECTORY include/orrery TYPE INCLUDE)

orrery_layer(
  fmi
  PUBLIC Orrery::sim Orrery::system Orrery::fmi_header
  PRIVATE fmt::fmt PkgConfig::libzip PkgConfig::pugixml ${CMAKE_DL_LIBS})

include(PackFmu.cmake)
