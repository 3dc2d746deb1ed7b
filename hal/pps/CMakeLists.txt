add_subdirectory(gpio)

orrery_layer(pps PUBLIC Orrery::realtime Orrery::system PRIVATE Orrery::scenario fmt::fmt)
target_sources(orrery_pps PRIVATE $<TARGET_OBJECTS:orrery_gpio>)
target_link_libraries(orrery_pps PRIVATE ${gpiod_libraries})
