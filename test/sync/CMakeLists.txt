orrery_test(Orrery::sync Orrery::system Orrery::realtime PROPERTIES ${takes_a_core})
