/* tl_copy_in_section of guest/agent/process/pages.c. Whole words are read at once, so that no value is
 * torn. */
#include "guest/patch/aarch64/routine.inc"
#include "core/ring/rseq.inc"

    .text

ROUTINE tl_copy_in_section
    adrp x9, .Lsection
    add x9, x9, :lo12:.Lsection
    str x9, [x5]
.Lstart:
    ldar x9, [x3]
    cmp x9, x4
    b.ne .Lfail
    tbz x2, 2, .Lwords
    sub x2, x2, 4
    ldr w9, [x1, x2]
    str w9, [x0, x2]
.Lwords:
    cmp x2, 8
    b.lo .Lbytes
    sub x2, x2, 8
    ldr x9, [x1, x2]
    str x9, [x0, x2]
    b .Lwords
.Lbytes:
    cbz x2, .Ldone
    sub x2, x2, 1
    ldrb w9, [x1, x2]
    strb w9, [x0, x2]
    b .Lbytes
.Ldone:
    mov x0, 1
    ret
    RSEQ_SIGNATURE
.Lfail:
    mov x0, 0
    ret
END tl_copy_in_section

    RSEQ_DESCRIPTOR .data.rel.ro, .Lsection, .Lstart, .Ldone, .Lfail

    .section .note.GNU-stack, "", %progbits
