# It needs nothing of QEMU's to be built.
add_library(orrery-leon3 MODULE internals.c plugin.c refunds.c)
target_link_libraries(orrery-leon3 PRIVATE ${CMAKE_DL_LIBS})
orrery_back_end(orrery-leon3)
