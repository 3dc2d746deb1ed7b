find_package(Eigen3 3.4 REQUIRED NO_MODULE)

orrery_layer(models PUBLIC Orrery::sim Orrery::config PRIVATE Eigen3::Eigen)
# Vector instructions add in another order, so the digest would depend on the processor.
target_compile_definitions(orrery_models PRIVATE EIGEN_DONT_VECTORIZE)
# Eigen is unusably slow until its templates are inlined, and tests fly whole orbits.
target_compile_options(orrery_models PRIVATE -O2)
