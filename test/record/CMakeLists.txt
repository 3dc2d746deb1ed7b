orrery_test(Orrery::export Orrery::replay Orrery::models Orrery::realtime)
