orrery_test(Orrery::realtime PROPERTIES ${takes_a_core})
