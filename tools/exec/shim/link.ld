/* The shim lies above all of the program's memory. `raw::SHIM` is the same address. */
ENTRY(waylay_start)
SECTIONS {
    . = 0x700000000000 + SIZEOF_HEADERS;
    .text : { *(.text .text.*) }
    . = ALIGN(4096);
    .rodata : { *(.rodata .rodata.*) }
    . = ALIGN(4096);
    .data : { *(.data .data.* .got .got.*) }
    .bss : { *(.bss .bss.*) }
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr .gcc_except_table* .note.*) }
}
