orrery_test(Orrery::checks Orrery::realtime)
