/* The routine of guest/patch/stack.h. */
#include "guest/patch/x86_64/routine.inc"

    .text

ROUTINE tl_call_on_stack
    SAVE rbp
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    mov %rdx, %rsp
    call *%rsi
    mov %rbp, %rsp
    .cfi_def_cfa_register rsp
    RESTORE rbp
    ret
END tl_call_on_stack

    .section .note.GNU-stack, "", @progbits
