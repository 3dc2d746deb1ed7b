orrery_add_model(wheel wheel.c)
configure_file(reentrant.yaml . COPYONLY)
