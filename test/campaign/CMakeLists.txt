orrery_test(Orrery::campaign)
