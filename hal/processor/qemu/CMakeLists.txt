# It needs nothing of QEMU's to be built.
add_library(
  orrery-qemu MODULE
  apbuart.c cmsdk_uart.c ns16550.c
  cortex_m3.c leon3.c riscv32.c
  debug.c internals.c plugin.c refunds.c semihosting.c)
target_link_libraries(orrery-qemu PRIVATE ${CMAKE_DL_LIBS})
orrery_back_end(orrery-qemu)
