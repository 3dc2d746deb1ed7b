/* The processor finds its stack and its entry in the vector table, at address 0. */
ENTRY(reset)

MEMORY {
  code (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  ram (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > code
  .ARM.exidx : { *(.ARM.exidx*) } > code
  .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > ram AT > code
  data_image = LOADADDR(.data);
  .bss : { *(.bss*) *(COMMON) . = ALIGN(8); bss_end = .; } > ram AT > ram
  stack_top = bss_end + 64K;
}
