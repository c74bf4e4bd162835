/* A release aborts on a panic, so its Rust code needs no unwind tables. They are a tenth of its size. */
SECTIONS { /DISCARD/ : { *.rcgu.o(.eh_frame) } } INSERT AFTER .text;
