# Without type information, a master of another version still matches, and can be named as such.
idlc_generate(TARGET orrery_idl FILES svf_sim.idl NO_TYPE_INFO)

orrery_layer(
  sync
  PUBLIC Orrery::config Orrery::sim
  PRIVATE Orrery::system CycloneDDS::ddsc fmt::fmt)
target_sources(orrery_sync PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/svf_sim.c)
add_dependencies(orrery_sync orrery_idl_generate)
# As a system header, what idlc writes is not held to this tree's warnings.
target_include_directories(orrery_sync SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
