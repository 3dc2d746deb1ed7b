orrery_layer(data PUBLIC Orrery::core Orrery::config PRIVATE Orrery::layout fmt::fmt)

# Lets the search for NaN in each tick use vector instructions. It links no OpenMP.
target_compile_options(orrery_data PRIVATE -fopenmp-simd)
