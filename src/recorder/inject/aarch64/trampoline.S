/* See recorder/inject/cpu.h. x19 points to the frame, a signal's, as nothing else restores every register. */
#include <sys/syscall.h>

#define SIGNAL_MASK 168

    .section .rodata
    .balign 4
    .globl tl_trampoline, tl_trampoline_call, tl_trampoline_done, tl_trampoline_end
    .hidden tl_trampoline, tl_trampoline_call, tl_trampoline_done, tl_trampoline_end
tl_trampoline:
    svc 0
    b 1f
tl_trampoline_call:
    blr x8
1:  mov sp, x19
    mov x19, x0
    mov x8, SYS_rt_sigprocmask
    mov x0, 2 /* SIG_SETMASK */
    add x1, sp, SIGNAL_MASK
    mov x2, 0
    mov x3, 8
    svc 0
tl_trampoline_done:
    mov x8, SYS_rt_sigreturn
    svc 0
tl_trampoline_end:

    .section .note.GNU-stack, "", %progbits
