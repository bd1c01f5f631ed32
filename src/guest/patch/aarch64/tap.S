/* The routines of guest/patch/tap.h. With TL_TAP_GOES_ON, each goes on to the agent's own routine
 * afterwards. */
#include "guest/patch/aarch64/routine.inc"

.macro TAP number, name
ROUTINE tl_tap_\name
    SAVE_ALL
    mov x0, sp
    mov w1, \number
    ADDRESS x10, tl_tap
    CALL_C
    RESTORE_ALL
#ifdef TL_TAP_GOES_ON
    b tl_routine_\name
#else
    ret
#endif
END tl_tap_\name
    .pushsection .data.rel.ro.tl_tap_routines, "aw"
    .quad tl_tap_\name
    .popsection
.endm

    .section .data.rel.ro.tl_tap_routines, "aw"
    .globl tl_tap_routines
    .hidden tl_tap_routines, tl_tap
    .balign 8
tl_tap_routines:

    .text
    TAP 0, event
    TAP 1, tail
    TAP 2, tail_pending
    TAP 3, if_pending
    TAP 4, indirect
    TAP 5, indirect_if_pending
    TAP 6, intercept

/* Only the agent watches system calls, and no tap needs to see them. */
    .section .data.rel.ro.tl_tap_routines, "aw"
#ifdef TL_TAP_GOES_ON
    .quad tl_routine_system_call
#else
    .quad 0
#endif
    .text

    .arch_extension sve

/* The sixteen predicates take the room of two vectors. */
.macro EACH_SCALABLE operation
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \operation p\n, [sp, \n, mul vl]
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation z\n, [sp, \n + 2, mul vl]
    .endr
.endm

/* Calls x10. */
ROUTINE tl_call_keeping_sve
    OPEN_RECORD
    addvl sp, sp, -32
    addvl sp, sp, -2
    EACH_SCALABLE str
    blr x10
    EACH_SCALABLE ldr
    CLOSE_RECORD
    ret
END tl_call_keeping_sve

    .bss
    .globl tl_processor
    .hidden tl_processor
    .balign 4
tl_processor:
    .skip 12

    .section .note.GNU-stack, "", %progbits
