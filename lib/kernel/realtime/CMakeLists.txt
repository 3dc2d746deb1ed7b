orrery_layer(realtime PUBLIC Orrery::sim PRIVATE Orrery::system fmt::fmt Threads::Threads)
