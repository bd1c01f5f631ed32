/* See recorder/inject/cpu.h. %rbx points to the frame, which ends just below the red zone. */
#include <sys/syscall.h>

    .section .rodata
    .globl tl_trampoline, tl_trampoline_call, tl_trampoline_done, tl_trampoline_end
    .hidden tl_trampoline, tl_trampoline_call, tl_trampoline_done, tl_trampoline_end
tl_trampoline:
    syscall
    jmp 1f
tl_trampoline_call:
    call *%rax
1:  mov %rbx, %rsp
    mov %rax, %rbx
    mov $SYS_rt_sigprocmask, %eax
    mov $2, %edi /* SIG_SETMASK */
    mov %rsp, %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
tl_trampoline_done:
    /* The mask, then what calls do not keep. Unlike rt_sigreturn, this lets a sleep go on where it was. */
    .irp register, rax, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    pop %\register
    .endr
    popf
    ret $128
tl_trampoline_end:

    .section .note.GNU-stack, "", @progbits
