/* Assembly macros for the routines of core/protocol/plan.h. A stub calls one between two of the program's
 * instructions, so each keeps every register and flag. On entry the stack holds, from the top:
 *
 *     return address | tag | the jump's target, or nothing | 128 bytes of red zone | the program's stack
 *
 * and the routine removes all that is not the program's. */
#define STUB_BYTES (8 + 8 + 128)

.macro SAVE registers:vararg
    .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
    .endr
.endm

.macro RESTORE registers:vararg
    .irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
    .endr
.endm

.macro ROUTINE name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 5
\name:
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

/* With the stack aligned as C wants it. Overwrites %rbp. */
.macro CALL_ALIGNED function
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    and $-16, %rsp
    call \function
    mov %rbp, %rsp
    .cfi_def_cfa_register rsp
.endm

/* The same with the direction flag clear. It keeps %rbp, and leaves the earlier flags on the stack. */
.macro PUSH_FLAGS_AND_CALL function
    pushf
    .cfi_adjust_cfa_offset 8
    SAVE rbp
    cld
    CALL_ALIGNED \function
    RESTORE rbp
.endm

/* pushf would take longer than all the rest. */
.macro SAVE_FLAGS
    lahf
    seto %al
    push %rax
    .cfi_adjust_cfa_offset 8
.endm

.macro RESTORE_FLAGS
    pop %rax
    .cfi_adjust_cfa_offset -8
    add $127, %al
    sahf
.endm
