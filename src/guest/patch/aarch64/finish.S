/* The finisher of core/hold/cut_call.h. Its marker register is x19. A system call keeps every register but
 * x0, and so must this; it therefore returns by a signal's frame, which the tracer puts after the struct
 * tl_cut_call. */
#include "guest/patch/aarch64/routine.inc"
#include "core/hold/cut_call.h"

#include <sys/syscall.h>

#define FIRST_REGISTER (128 + 184) /* in that frame */

    .text

ROUTINE tl_finisher
    .cfi_undefined x30
    mov x1, x0
    mov x0, sp
    bl tl_finish_call
    stp xzr, xzr, [sp], TL_CUT_CALL_SIZE
    str x0, [sp, FIRST_REGISTER]
    mov x8, SYS_rt_sigreturn
    svc 0
END tl_finisher

ROUTINE tl_finisher_call
    str x19, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x19, -16
    adr x9, 1f
    ldr x10, 3f
    eor x9, x9, x10
    mov x19, x9
    mov x8, x0
    ldp x4, x5, [x1, 32]
    ldp x2, x3, [x1, 16]
    ldp x0, x1, [x1]
    svc 0
1:  cmp x19, x9
    cset x1, ne
    csel x0, x19, x0, ne
    ldr x19, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x19
    ret
    .balign 8
3:  .quad TL_FINISHER_MAGIC
END tl_finisher_call

    .hidden tl_finish_call
    .section .note.GNU-stack, "", %progbits
