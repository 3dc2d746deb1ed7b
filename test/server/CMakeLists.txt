orrery_test(orrery_daemon)
