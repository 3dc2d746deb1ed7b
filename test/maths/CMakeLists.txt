orrery_test(Orrery::sim ${CMAKE_DL_LIBS})
# Each call has to reach the function under test.
target_compile_options(maths_test PRIVATE -fno-builtin)
target_compile_definitions(maths_test PRIVATE SLEEF_RELEASE="${sleef_VERSION}")
