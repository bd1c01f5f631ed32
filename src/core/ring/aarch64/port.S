/* The fast ways of core/ring/port.h. */
#include "core/ring/aarch64/put.inc"
#include "core/ring/port.h"

.macro FUNCTION name
    .text
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
.endm

/* Returns x0, or 0 from `fail`. The kernel is to forget the section, because this module may be unloaded. */
.macro LEAVE name, thread, fail
1:  ldr x9, [\thread, TL_THREAD_RSEQ_CS]
    str xzr, [x9]
    ret
    RSEQ_SIGNATURE
\fail:
    mov x0, 0
    b 1b
    .cfi_endproc
    .size \name, . - \name
.endm

FUNCTION tl_put_slot
    mrs x4, tpidr_el0
    add x4, x4, x0
    PUT_SLOT x4, x1, x2, x3, .Lno_slot, x9, x10, x11, x12
    mov x0, 1
    LEAVE tl_put_slot, x4, .Lno_slot

/* Declines a record that would wrap around the ring. */
FUNCTION tl_port_put_record
    ldp x2, x3, [x0, TL_PORT_THREAD] /* and the epoch */
    mrs x4, tpidr_el0
    add x4, x4, x2
    ENTER_SECTION x4, x3, .Lpublished, .Lno_record, x9, x10, x11
    ldp x10, x11, [x9, TL_RING_HEAD] /* and the limit */
    ldp w6, w5, [x1, TL_RAW_TAG] /* and the size */
    add x12, x10, x5
    add x12, x12, 2 * TL_SLOT_SIZE + TL_SLOT_SIZE - 1
    and x12, x12, -TL_SLOT_SIZE
    cmp x12, x11
    b.hi .Lno_record
    ldp x13, x14, [x9, TL_RING_MASK] /* and the slots */
    sub x11, x12, 1
    eor x11, x11, x10
    cmp x11, x13
    b.hi .Lno_record
    and x10, x10, x13
    add x14, x14, x10
    ldr x0, [x1, TL_RAW_TIME]
    cbnz x0, .Ltimed
    isb
    mrs x0, cntvct_el0
.Ltimed:
    mov x10, x0
    bfi x10, x5, TL_TIME_BITS, 64 - TL_TIME_BITS
    lsr x11, x5, 64 - TL_TIME_BITS
    bfi x11, x6, 32, 32
    stp x10, x11, [x14], TL_SLOT_SIZE
    ldp x10, x11, [x1, TL_RAW_WORDS]
    stp x10, x11, [x14], TL_SLOT_SIZE
    ldr x13, [x1, TL_RAW_DATA]
.Lwords:
    cmp x5, 16
    b.lo .Lbytes
    ldp x10, x11, [x13], 16
    stp x10, x11, [x14], 16
    sub x5, x5, 16
    b .Lwords
.Lbytes:
    cbz x5, .Lcopied
    sub x5, x5, 1
    ldrb w10, [x13, x5]
    strb w10, [x14, x5]
    b .Lbytes
.Lcopied:
    stlr x12, [x9] /* pairs with the acquire load in tl_ring_mark */
.Lpublished:
    LEAVE tl_port_put_record, x4, .Lno_record

    .section .note.GNU-stack, "", %progbits
