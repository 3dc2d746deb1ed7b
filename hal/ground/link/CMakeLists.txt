orrery_layer(
  ground
  PUBLIC Orrery::packets Orrery::obc Orrery::system Orrery::config
  PRIVATE fmt::fmt)
