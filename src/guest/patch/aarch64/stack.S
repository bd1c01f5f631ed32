/* The routine of guest/patch/stack.h. */
#include "guest/patch/aarch64/routine.inc"

    .text

ROUTINE tl_call_on_stack
    OPEN_RECORD
    and sp, x2, -16
    blr x1
    CLOSE_RECORD
    ret
END tl_call_on_stack

    .section .note.GNU-stack, "", %progbits
