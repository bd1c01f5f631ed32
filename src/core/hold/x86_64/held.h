/* What a tracer must know of a thread that it has stopped, whether from within the process or from outside.
 */
#ifndef TL_CORE_HOLD_X86_64_HELD_H
#define TL_CORE_HOLD_X86_64_HELD_H

#include "core/hold/cut_call.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <ucontext.h>

enum {
    TL_SYSCALL_SIZE = 2,
    TL_RED_ZONE = 128,
    /* What the kernel leaves in %rax of a system call that it may begin again. */
    TL_RESTART_IF_ALLOWED = -512,
    TL_RESTART_UNLESS_HANDLED = -514,
    TL_RESTART_WHERE_IT_WAS = -516,
    /* Words in the ucontext_t of a signal's frame. */
    TL_CONTEXT_REGISTERS = offsetof(ucontext_t, uc_mcontext.gregs) / sizeof(uint64_t),
    TL_CONTEXT_PC = TL_CONTEXT_REGISTERS + REG_RIP,
    TL_CONTEXT_MASK = offsetof(ucontext_t, uc_sigmask) / sizeof(uint64_t),
};

/* Whether it is in one of the finisher's system calls, and not yet known to be cut short. */
static inline bool tl_held_is_finishing(const struct user_regs_struct *registers) {
    return (long)registers->orig_rax >= 0 && registers->rbx == (TL_FINISHER_MAGIC ^ registers->rip);
}

/* The kernel makes the call as the thread goes on, or gives -EINTR if a handler runs first. */
static inline void tl_held_call_nothing(struct user_regs_struct *registers) {
    registers->orig_rax = SYS_getpid;
    registers->rax = (uint64_t)TL_RESTART_UNLESS_HANDLED;
}

/* Unless the call is whole, the registers are to be written. One that needs the finisher begins again if it
 * has done nothing, in case it does not get there. */
static inline enum tl_cut_remedy tl_held_mend(long tid, struct user_regs_struct *r,
                                              struct tl_blocking blocking, struct tl_cut_call *call) {
    long result = (long)r->rax;
    /* The kernel would begin its time-out anew. */
    if (r->orig_rax == SYS_io_pgetevents && result == TL_RESTART_UNLESS_HANDLED) result = -EINTR;
    if ((long)r->orig_rax < 0 || (result <= 0 && result != -EINTR)) return TL_CALL_IS_WHOLE;
    if (tl_held_is_finishing(r)) {
        r->rbx = (uint64_t)result;
        tl_held_call_nothing(r);
        return TL_CALL_BEGINS_AGAIN;
    }
    *call = (struct tl_cut_call){
        .number = (long)r->orig_rax,
        .arguments = {(long)r->rdi, (long)r->rsi, (long)r->rdx, (long)r->r10, (long)r->r8, (long)r->r9},
        .result = result,
        .pc = r->rip};
    enum tl_cut_remedy remedy = tl_cut_call_judge(tid, call, blocking);
    if (remedy != TL_CALL_IS_WHOLE && result == -EINTR) r->rax = (uint64_t)TL_RESTART_UNLESS_HANDLED;
    return remedy;
}

/* Returns the address at which the call belongs. */
static inline uint64_t tl_held_divert_to_finisher(struct user_regs_struct *registers,
                                                  struct tl_cut_call *call, uint64_t finisher) {
    registers->rsp -= TL_RED_ZONE + sizeof *call;
    registers->rip = finisher;
    tl_held_call_nothing(registers);
    tl_cut_call_mark(call, registers->rsp, finisher);
    return registers->rsp;
}

#endif
