orrery_layer(inputs PUBLIC Orrery::run_file PRIVATE fmt::fmt)
