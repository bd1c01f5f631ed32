/* The routines for intercepts, and for the wraps of guest/agent/intercepts/wrap.h. They run only at the entry
 * of ordinary C functions, so they may return their verdict in the flags: zero to go on. */
#include "guest/patch/aarch64/routine.inc"
#include "core/protocol/plan.h"

#define RESULT (TAP_BYTES + STUB_TARGET)

.macro ASK function, above
    SAVE_ALL \above
    str x0, [sp, RESULT]
    mov w0, w16
    mov x1, sp
    bl \function
    tst w0, 0xff
    mrs x9, nzcv
    str x9, [sp, TAP_FLAGS]
    b.eq .Lunanswered\@
    ldr x0, [sp, RESULT]
    str x0, [sp]
.Lunanswered\@:
    RESTORE_ALL \above
    ret
.endm

    .text

ROUTINE tl_routine_intercept
    cmp w16, TL_FIRST_WRAP
    b.hs tl_routine_wrap
    ASK tl_intercept, 0
END tl_routine_intercept

/* Its unwind information leaves out the stub, which stands for the function's first instruction: a C++
 * function that has a table of handlers may not be thrown through there. */
ROUTINE tl_routine_wrap
    .cfi_personality 0x1b, tl_wrap_unwound
    .cfi_def_cfa_offset STUB_BYTES
    .cfi_offset x30, STUB_LINK - STUB_BYTES
    ASK tl_wrap, STUB_BYTES
END tl_routine_wrap

    .hidden tl_intercept, tl_wrap, tl_wrap_unwound
    .section .note.GNU-stack, "", %progbits
