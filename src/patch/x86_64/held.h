/* What a tracer must know of a thread that it has stopped, whether from within the process or from outside.
 */
#ifndef TL_PATCH_X86_64_HELD_H
#define TL_PATCH_X86_64_HELD_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <ucontext.h>

enum {
    TL_SYSCALL_SIZE = 2,
    /* What the kernel leaves in %rax of a system call that it may begin again. */
    TL_RESTART_IF_ALLOWED = -512,
    TL_RESTART_UNLESS_HANDLED = -514,
    TL_RESTART_WHERE_IT_WAS = -516,
    /* Words in the ucontext_t of a signal's frame. */
    TL_CONTEXT_REGISTERS = offsetof(ucontext_t, uc_mcontext.gregs) / sizeof(uint64_t),
    TL_CONTEXT_PC = TL_CONTEXT_REGISTERS + REG_RIP,
    TL_CONTEXT_MASK = offsetof(ucontext_t, uc_sigmask) / sizeof(uint64_t),
};

/* Has the few system calls, such as epoll_wait, that a stop would make fail begin again. Returns whether it
 * has changed anything. close has let go of its descriptor whatever it returns. */
static inline bool tl_held_mend(struct user_regs_struct *registers) {
    if ((long)registers->orig_rax < 0 || (long)registers->rax != -EINTR ||
        registers->orig_rax == SYS_rt_sigreturn || registers->orig_rax == SYS_close)
        return false;
    registers->rax = (uint64_t)TL_RESTART_UNLESS_HANDLED;
    return true;
}

#endif
