orrery_test(Orrery::testing)
