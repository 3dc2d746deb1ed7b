orrery_test(Orrery::mission)
target_sources(mission_test PRIVATE ../support/heap_watch.cpp)
set_source_files_properties(../support/heap_watch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
