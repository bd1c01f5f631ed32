/* The finisher of core/hold/cut_call.h. Its marker register is %rbx. */
#include "core/hold/cut_call.h"
#include "guest/patch/x86_64/routine.inc"

#define RED_ZONE 128

    .text

/* A tracer has the kernel begin a harmless call again here, which it does unless a handler runs first. */
ROUTINE tl_finisher_restart
    .cfi_def_cfa_offset TL_CUT_CALL_SIZE + RED_ZONE
    .cfi_offset rip, -RED_ZONE - 8
    syscall
    .globl tl_finisher
    .hidden tl_finisher
tl_finisher:
    pushf
    .cfi_adjust_cfa_offset 8
    SAVE rbx, rdi, rsi, rdx, r8, r9, r10
    lea 64(%rsp), %rdi
    mov %rax, %rsi
    mov %rsp, %rbx
    .cfi_def_cfa_register rbx
    and $-16, %rsp
    cld
    call tl_finish_call
    mov %rbx, %rsp
    .cfi_def_cfa_register rsp
    RESTORE r10, r9, r8, rdx, rsi, rdi, rbx
    popf
    .cfi_adjust_cfa_offset -8
    movq $0, (%rsp)
    movq $0, 8(%rsp)
    lea TL_CUT_CALL_SIZE - 8(%rsp), %rsp
    .cfi_adjust_cfa_offset -(TL_CUT_CALL_SIZE - 8)
    ret $RED_ZONE
END tl_finisher_restart

ROUTINE tl_finisher_call
    SAVE rbx, rbp
    lea 1f(%rip), %rbx
    movabs $TL_FINISHER_MAGIC, %rbp
    xor %rbx, %rbp
    mov %rbp, %rbx
    mov %rdi, %rax
    mov (%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
    syscall
1:  xor %edx, %edx
    cmp %rbx, %rbp
    je 2f
    cmp $-4, %rax /* EINTR */
    setne %dl
    mov %rbx, %rax
2:  RESTORE rbp, rbx
    ret
END tl_finisher_call

    .hidden tl_finish_call
    .section .note.GNU-stack, "", @progbits
