#include "patch/aarch64/routine.inc"

    .text
ROUTINE tl_run_on_stack
    OPEN_RECORD
    and sp, x0, -16
    mov x0, x2
    blr x1
    CLOSE_RECORD
    ret
END tl_run_on_stack

    .section .note.GNU-stack, "", %progbits
