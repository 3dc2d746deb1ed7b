orrery_test(Orrery::obc Orrery::models)
target_sources(obc_test PRIVATE ../support/heap_watch.cpp)
