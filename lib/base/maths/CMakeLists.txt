orrery_layer(
  maths
  PUBLIC Orrery::core Threads::Threads
  PRIVATE Orrery::system PkgConfig::sleef fmt::fmt ${CMAKE_DL_LIBS})

# The compiler must not work out a call of sin() itself, or turn a definition into a call of itself.
target_compile_options(orrery_maths PRIVATE -fno-builtin -O2)
# A program exports those of its functions that a library which it links has too.
target_link_libraries(orrery_maths INTERFACE -Wl,--push-state,--no-as-needed,-lm,--pop-state)
