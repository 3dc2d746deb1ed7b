orrery_test(Orrery::methods Orrery::realtime Orrery::smi)

add_library(busy_model MODULE busy_model.c)
target_link_libraries(busy_model PRIVATE Orrery::smi_header)
add_dependencies(server_test busy_model)
target_compile_definitions(server_test PRIVATE BUSY_MODEL="$<TARGET_FILE:busy_model>")
target_sources(server_test PRIVATE ../support/heap_watch.cpp)
