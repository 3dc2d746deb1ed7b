orrery_test(Orrery::journal Orrery::models Orrery::realtime)
