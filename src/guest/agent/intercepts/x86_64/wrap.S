/* The routine for the intercepts of guest/agent/intercepts/wrap.h. It returns its verdict in the flags: zero
 * to go on. */
#include "guest/patch/x86_64/routine.inc"

    .text

/* Its unwind information leaves out the stub, which stands for the function's first instruction: a C++
 * function that has a table of handlers may not be thrown through there. */
ROUTINE tl_routine_wrap
    .cfi_personality 0x1b, tl_wrap_unwound
    .cfi_def_cfa_offset 8 + STUB_BYTES + 8
    SAVE rbp, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi /* a struct tl_wrapped_call */
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    mov 88(%rsp), %edi
    mov %rsp, %rsi
    and $-16, %rsp
    call tl_wrap
    mov %rbp, %rsp
    .cfi_def_cfa_register rsp
    test %al, %al
    RESTORE rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11, rbp
    ret $STUB_BYTES
END tl_routine_wrap

    .hidden tl_wrap, tl_wrap_unwound
    .section .note.GNU-stack, "", @progbits
