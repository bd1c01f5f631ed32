/* Assembly macros for the routines of core/protocol/plan.h. A stub calls one between two of the program's
 * instructions, so each keeps every register and flag. The stub has saved x16 and x30, and takes its frame
 * away itself:
 *
 *     x16 | x30 | the jump's target, or nothing | nothing | the program's stack
 *
 * The lower half of x16 is the tag. The upper half is to be added to the program's stack pointer. */
#define STUB_LINK 8
#define STUB_TARGET 16
#define STUB_BYTES 32

/* The part of a struct tl_tap that SAVE_ALL pushes. */
#define TAP_FLAGS 144
#define TAP_RECORD 160
#define TAP_BYTES 176

.macro ROUTINE name
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
    hint 34 /* bti c */
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro ADDRESS register, symbol
    adrp \register, \symbol
    add \register, \register, :lo12:\symbol
.endm

/* Between these two the stack pointer may go anywhere. */
.macro OPEN_RECORD
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
.endm

.macro CLOSE_RECORD
    mov sp, x29
    .cfi_def_cfa_register sp
    ldp x29, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
.endm

.macro EACH_PAIR operation
    \operation x0, x1, [sp]
    \operation x2, x3, [sp, 16]
    \operation x4, x5, [sp, 32]
    \operation x6, x7, [sp, 48]
    \operation x8, x9, [sp, 64]
    \operation x10, x11, [sp, 80]
    \operation x12, x13, [sp, 96]
    \operation x14, x15, [sp, 112]
    \operation x17, x18, [sp, 128]
.endm

/* Saves all that C may change, and leaves x29 at a frame record. The CFA is `above` bytes above the stack
 * pointer before. Unless that is 0, the routine says itself where the return address is. */
.macro SAVE_ALL above=0
    sub sp, sp, TAP_BYTES
    .cfi_def_cfa_offset TAP_BYTES + \above
    stp x29, x30, [sp, TAP_RECORD]
    .cfi_offset x29, -16 - \above
    .if \above == 0
    .cfi_offset x30, -8
    .endif
    add x29, sp, TAP_RECORD
    .cfi_def_cfa x29, 16 + \above
    EACH_PAIR stp
    mrs x9, nzcv
    stp x9, x16, [sp, TAP_FLAGS]
.endm

.macro RESTORE_ALL above=0
    ldp x9, x16, [sp, TAP_FLAGS]
    msr nzcv, x9
    EACH_PAIR ldp
    .cfi_def_cfa sp, TAP_BYTES + \above
    ldp x29, x30, [sp, TAP_RECORD]
    .cfi_restore x29
    .if \above == 0
    .cfi_restore x30
    .endif
    add sp, sp, TAP_BYTES
    .cfi_def_cfa_offset \above
.endm

/* Calls x10, after SAVE_ALL. A system call clears the predicates, and the vectors beyond 128 bits, so C that
 * may make one runs with those put aside. */
.macro CALL_C
    adrp x9, tl_processor
    ldr w9, [x9, :lo12:tl_processor]
    cbnz w9, .Lscalable\@
    blr x10
    b .Lcalled\@
.Lscalable\@:
    bl tl_call_keeping_sve
.Lcalled\@:
.endm
