# test/system/test_toy_bus.py drives these programs.
orrery_programs(toy toy_bus.cpp)
