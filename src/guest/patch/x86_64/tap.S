/* The routines of guest/patch/tap.h. With TL_TAP_GOES_ON, each goes on to the agent's own routine
 * afterwards. */
#include "guest/patch/x86_64/routine.inc"

.macro TAP number, name
ROUTINE tl_tap_\name
    SAVE rax
    SAVE_FLAGS
    SAVE rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp
    mov %rsp, %rdi
    mov $\number, %esi
    CALL_ALIGNED tl_tap
    RESTORE rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx
    RESTORE_FLAGS
    RESTORE rax
#ifdef TL_TAP_GOES_ON
    jmp tl_routine_\name
#else
    ret $STUB_BYTES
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

    .section .note.GNU-stack, "", @progbits
