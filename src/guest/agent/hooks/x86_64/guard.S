/* The guards of guest/agent/hooks/guard.h. */
#include "guest/patch/x86_64/routine.inc"

    .text

/* Keeps every register but %rax and %rcx, and the flags. */
ROUTINE tl_guard_slowly
    SAVE rdx, rsi, rdi, r8, r9, r10, r11
    PUSH_FLAGS_AND_CALL tl_guard_enter
    popf
    .cfi_adjust_cfa_offset -8
    RESTORE r11, r10, r9, r8, rdi, rsi, rdx
    ret
END tl_guard_slowly

    .section .data.rel.ro, "aw"
    .balign 8
    .globl tl_guard_routines
    .hidden tl_guard_routines
tl_guard_routines:
    .text

/* lea and jrcxz add and test without touching the flags. */
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
ROUTINE tl_guard_\number
    SAVE rax, rcx
    mov tl_guard_tid_offset(%rip), %rax
    mov %fs:(%rax), %eax
    mov tl_guard_key@gottpoff(%rip), %rcx
    mov %fs:(%rcx), %rcx
    lea (%rax,%rcx), %rax
    mov tl_guard_salt(%rip), %rcx
    lea (%rax,%rcx), %rcx
    jrcxz 1f
    call tl_guard_slowly
1:  RESTORE rcx, rax
    jmp *tl_guarded_routines + 8 * \number(%rip)
END tl_guard_\number
    .pushsection .data.rel.ro, "aw"
    .quad tl_guard_\number
    .popsection
    .endr

    .hidden tl_guard_enter, tl_guard_salt, tl_guard_tid_offset, tl_guarded_routines
    .section .note.GNU-stack, "", @progbits
