/* The guards of guest/agent/hooks/guard.h. */
#include "guest/patch/aarch64/routine.inc"

    .text

ROUTINE tl_guard_slowly
    SAVE_ALL
    ADDRESS x10, tl_guard_enter
    CALL_C
    RESTORE_ALL
    ret
END tl_guard_slowly

    .section .data.rel.ro, "aw"
    .balign 8
    .globl tl_guard_routines
    .hidden tl_guard_routines
tl_guard_routines:
    .text

/* No register is free for a jump through tl_guarded_routines, so they choose between its two values. */
.macro GUARD name, tap
ROUTINE tl_guard_\name
    stp x0, x1, [sp, -32]!
    .cfi_def_cfa_offset 32
    stp x2, x30, [sp, 16]
    .cfi_rel_offset x30, 24
    mrs x0, tpidr_el0
    adrp x1, tl_guard_tid_offset
    ldr x1, [x1, :lo12:tl_guard_tid_offset]
    ldr w1, [x0, x1]
    adrp x2, :gottprel:tl_guard_key
    ldr x2, [x2, :gottprel_lo12:tl_guard_key]
    ldr x0, [x0, x2]
    adrp x2, tl_guard_salt
    ldr x2, [x2, :lo12:tl_guard_salt]
    add x0, x0, x1
    add x0, x0, x2
    cbz x0, 1f
    bl tl_guard_slowly
1:  adrp x0, tl_guarded_routines
    ldr x0, [x0, :lo12:tl_guarded_routines]
    ADDRESS x1, tl_routine_event
    eor x0, x0, x1
    ldp x2, x30, [sp, 16]
    .cfi_restore x30
    cbnz x0, 2f
    ldp x0, x1, [sp], 32
    .cfi_def_cfa_offset 0
    b tl_routine_\name
    .cfi_def_cfa_offset 32
2:  ldp x0, x1, [sp], 32
    .cfi_def_cfa_offset 0
    b \tap
END tl_guard_\name
    .pushsection .data.rel.ro, "aw"
    .quad tl_guard_\name
    .popsection
.endm

    .irp name, event, tail, tail_pending, if_pending, indirect, indirect_if_pending, intercept
    GUARD \name, tl_tap_\name
    .endr
    GUARD system_call, tl_routine_system_call

    .hidden tl_guard_enter, tl_guard_salt, tl_guard_tid_offset, tl_guarded_routines
    .section .note.GNU-stack, "", %progbits
