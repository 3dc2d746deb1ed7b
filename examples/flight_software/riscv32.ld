/* The loader has put .data in place, and zeroed .bss. */
ENTRY(reset)

SECTIONS {
  . = 0x80000000;
  .text : { *(.start) *(.text*) *(.rodata*) *(.srodata*) }
  /* Data gets a page of its own: a write near code makes QEMU look for code to translate again. */
  . = ALIGN(4096);
  .data : { *(.data*) *(.sdata*) }
  .bss : { *(.sbss*) *(.bss*) *(COMMON) }
  stack_top = ALIGN(16) + 64K;
  /DISCARD/ : { *(.eh_frame) }
}
