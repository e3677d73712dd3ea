MEMORY {
  FLASH (rx) : ORIGIN = 0, LENGTH = 64K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 8K
}
ENTRY(reset)
SECTIONS {
  .text : { LONG(ORIGIN(RAM) + LENGTH(RAM)) LONG(reset | 1) *(.text* .rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
  .bss : { *(.bss*) . = ALIGN(4); bss_end = .; } > RAM
  data_image = LOADADDR(.data);
}
