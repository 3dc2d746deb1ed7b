orrery_layer(mil1553_export PUBLIC Orrery::export PRIVATE Orrery::bus fmt::fmt)
