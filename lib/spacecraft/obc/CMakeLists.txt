find_package(Eigen3 3.4 REQUIRED NO_MODULE)

orrery_layer(
  obc
  PUBLIC Orrery::bus Orrery::config Orrery::mission Orrery::models Orrery::pus
  PRIVATE Eigen3::Eigen fmt::fmt)
# As in lib/spacecraft/models: one digest on every processor, and Eigen at a usable speed in every build.
target_compile_definitions(orrery_obc PRIVATE EIGEN_DONT_VECTORIZE)
set_source_files_properties(attitude_control.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
