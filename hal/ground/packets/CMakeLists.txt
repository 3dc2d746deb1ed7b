orrery_layer(
  packets
  PUBLIC Orrery::icd Orrery::mission
  PRIVATE Orrery::mib Orrery::xtce fmt::fmt)
