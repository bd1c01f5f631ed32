/* The agent's routines, which write events to the rings. Their usual ways use no instruction that sets a
 * flag. */
#include "guest/agent/hooks/targets.h"
#include "guest/patch/aarch64/routine.inc"
#include "core/protocol/plan.h"
#include "core/ring/aarch64/put.inc"

#define SAVED 64
#define LINK 56
#define MARK 24 /* in the stub's frame */
#define TARGET (SAVED + STUB_TARGET)
/* In a slot of `pending` that two stack pointers have wanted: every exit that maps there is recorded. */
#define ALWAYS 1

    .arch_extension crc

/* Frees x0 to x6, and leaves the event's stack pointer in x0. Routines then jump into each other. */
.macro ENTER
    stp x0, x1, [sp, -SAVED]!
    .cfi_def_cfa_offset SAVED
    stp x2, x3, [sp, 16]
    stp x4, x5, [sp, 32]
    str x6, [sp, 48]
    add x0, sp, SAVED + STUB_BYTES
    add x0, x0, x16, lsr 32
.endm

.macro LEAVE
    ldp x2, x3, [sp, 16]
    ldp x4, x5, [sp, 32]
    ldr x6, [sp, 48]
    ldp x0, x1, [sp], SAVED
    .cfi_def_cfa_offset 0
    ret
    .cfi_def_cfa_offset SAVED
.endm

/* Calls C with x1 and x0 as arguments. Changes only x1, to the result, and x3. */
.macro CALL_SLOWLY function
    ADDRESS x3, \function
    str x30, [sp, LINK]
    .cfi_rel_offset x30, LINK
    bl call_slowly
    ldr x30, [sp, LINK]
    .cfi_restore x30
.endm

/* Points x1 at the slot of `pending` for the stack pointer in x0. */
.macro FIND_PENDING
    crc32cx w2, wzr, x0
    ADDRESS x1, pending
    add x1, x1, w2, uxth 3
.endm

/* Leaves in x2 what the slot at x1 held, having replaced that if it was `old`. */
.macro EXCHANGE old, new
.Lagain\@:
    ldxr x2, [x1]
    eor x3, x2, \old
    cbnz x3, .Lother\@
    stxr w3, \new, [x1]
    cbnz w3, .Lagain\@
.Lother\@:
.endm

/* Goes to `no` unless a tail call is pending at x0. */
.macro IF_PENDING no
    FIND_PENDING
    ldr x2, [x1]
    cbz x2, \no
    eor x3, x2, x0
    cbz x3, .Lpending\@
    sub x3, x2, ALWAYS
    cbnz x3, \no
.Lpending\@:
.endm

/* Leaves the TL_TARGET_* of the jump's target in w1. */
.macro CLASSIFY_TARGET
    ldr x3, [sp, TARGET]
    crc32cx w2, wzr, x3
    and x2, x2, TL_KNOWN_TARGETS - 1
    ADDRESS x1, tl_known_targets
    ldr x1, [x1, x2, lsl 3]
    eor x1, x1, x3, lsl 2
    lsr x2, x1, 2
    cbz x2, .Lknown\@
    mov x1, x3
    CALL_SLOWLY tl_target_take
.Lknown\@:
.endm

/* For TL_TARGET_CALLED: calls the jump's target, has that routine record an event of that kind, and returns
 * to the program's caller. The stub is never gone back to, so unwinders skip it. Its frame keeps the tag, and
 * the mark of core/protocol/injection.h. A PLT entry may lack a landing pad, which `ret` does not need. */
.macro CALL_TARGET kind, routine
    mov w2, \kind
    bfi w16, w2, TL_SITE_BITS, 32 - TL_SITE_BITS
    .cfi_def_cfa_offset SAVED + STUB_BYTES
    .cfi_offset x30, STUB_LINK - STUB_BYTES
    ldp x2, x3, [sp, 16]
    ldp x4, x5, [sp, 32]
    ldr x6, [sp, 48]
    ldp x0, x1, [sp], SAVED
    .cfi_def_cfa_offset STUB_BYTES
    str x16, [sp]
    adr x30, .Lmarked\@
    add x17, sp, MARK
    eon x17, x30, x17
    str x17, [sp, MARK]
    ldr x17, [sp, STUB_TARGET]
    ret x17
.Lmarked\@:
    str xzr, [sp, MARK]
    ldr x16, [sp]
    ADDRESS x17, tl_guarded_routines
    ldr x17, [x17, 8 * \routine]
    blr x17
    ldp x16, x30, [sp], STUB_BYTES
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    ret
.endm

    .text

ROUTINE call_slowly
    SAVE_ALL
    mov x10, x3
    mov x9, x0
    mov x0, x1
    mov x1, x9
    CALL_C
    str x0, [sp, 8]
    RESTORE_ALL
    ret
END call_slowly

ROUTINE tl_routine_event
    ENTER
.Lwrite:
    mrs x1, tpidr_el0
    adrp x2, :gottprel:tl_ring_thread
    ldr x2, [x2, :gottprel_lo12:tl_ring_thread]
    add x1, x1, x2
    ADDRESS x2, tl_ring_fixed_state
    PUT_SLOT x1, x2, x16, x0, .Lslow, x3, x4, x5, x6
.Lleave:
    LEAVE
    RSEQ_SIGNATURE
.Lslow:
    mov w1, w16
    CALL_SLOWLY tl_ring_write
    b .Lleave
END tl_routine_event

ROUTINE tl_routine_tail
    b tl_routine_event
END tl_routine_tail

ROUTINE tl_routine_tail_pending
    ENTER
.Lset_pending:
    FIND_PENDING
    EXCHANGE xzr, x0
    cbz x2, .Lwrite
    eor x2, x2, x0
    cbz x2, .Lwrite
    mov x2, ALWAYS
    str x2, [x1]
    b .Lwrite
END tl_routine_tail_pending

ROUTINE tl_routine_if_pending
    ENTER
    IF_PENDING .Lleave
.Lclear_pending:
    EXCHANGE x0, xzr
    b .Lwrite
END tl_routine_if_pending

/* The tag is that of a TL_SLOT_TAIL. */
ROUTINE tl_routine_indirect
    ENTER
    CLASSIFY_TARGET
    cbz w1, .Lleave /* TL_TARGET_INSIDE */
    sub w2, w1, TL_TARGET_HOOKED
    cbz w2, .Lwrite
    sub w2, w1, TL_TARGET_FOLLOWED
    cbz w2, .Lset_pending
    sub w2, w1, TL_TARGET_CALLED
    cbz w2, 1f
    mov w2, TL_SLOT_ESCAPE
    bfi w16, w2, TL_SITE_BITS, 32 - TL_SITE_BITS
    b .Lwrite
1:  CALL_TARGET TL_SLOT_END, TL_PLAIN_ROUTINE
END tl_routine_indirect

/* The tag is that of a TL_SLOT_ESCAPE. */
ROUTINE tl_routine_indirect_if_pending
    ENTER
    IF_PENDING .Lleave
    CLASSIFY_TARGET
    sub w2, w1, TL_TARGET_CALLED
    cbz w2, 1f
    sub w2, w1, TL_TARGET_LOST
    cbnz w2, .Lleave
    FIND_PENDING
    b .Lclear_pending
1:  CALL_TARGET TL_SLOT_RETURN, TL_IF_PENDING_ROUTINE
END tl_routine_indirect_if_pending

ROUTINE tl_routine_system_call
    SAVE_ALL
    mov x0, sp
    ADDRESS x10, tl_watch_system_call
    CALL_C
    RESTORE_ALL
    ret
END tl_routine_system_call

ROUTINE tl_is_pending
    IF_PENDING .Lnot_pending
    mov w0, 1
    ret
.Lnot_pending:
    mov w0, 0
    ret
END tl_is_pending

/* The stack pointers at which a tail call is under way in a followed function. All threads share it, as a
 * coroutine may return on another. A stale entry costs one event that the recorder ignores. */
    .bss
    .balign 64
pending:
    .skip 65536 * 8

    .hidden tl_ring_fixed_state, tl_known_targets, tl_ring_write, tl_target_take, tl_guarded_routines
    .section .note.GNU-stack, "", %progbits
