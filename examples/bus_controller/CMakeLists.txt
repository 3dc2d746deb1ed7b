orrery_add_model(bus_controller bus_controller.c)
configure_file(bus_controller.yaml . COPYONLY)
