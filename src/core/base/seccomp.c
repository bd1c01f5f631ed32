#include "core/base/seccomp.h"

#include "core/base/syscall.h"

#include <sys/prctl.h>
#include <sys/wait.h>

/* Shared with the child. */
struct progress {
    size_t next; /* the index of the call to try */
    bool is_in_prctl, dies_of_prctl;
};

/* Runs with signals blocked, so that not even the program's own handler of SIGSYS runs. */
static _Noreturn void try_calls(const struct tl_trial_call *calls, size_t count,
                                volatile struct progress *progress) {
    progress->is_in_prctl = !progress->dies_of_prctl;
    if (progress->is_in_prctl) TL_SYSCALL(prctl, PR_SET_DUMPABLE, 0); /* so that it leaves no core */
    progress->is_in_prctl = false;
    for (; progress->next < count; progress->next++) {
        const struct tl_trial_call *call = &calls[progress->next];
        tl_syscall6(call->number, (const long[6]){call->option ? call->option : -1, -1, -1, -1, -1, -1});
    }
    for (;;) TL_SYSCALL(exit_group, 0);
}

uint64_t tl_seccomp_fatal_calls(const struct tl_trial_call *calls, size_t count) {
    if (!tl_seccomp_filter_count()) return 0;
    long page = TL_SYSCALL(mmap, 0, sizeof(struct progress), PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tl_syscall_failed(page)) return UINT64_MAX;
    volatile struct progress *progress = (struct progress *)page;
    uint64_t fatal = 0;
    uint64_t signals = tl_signals_block();
    while (progress->next < count) {
        long child = TL_SYSCALL(clone, 0); /* a fork that sends no SIGCHLD */
        if (!child) try_calls(calls, count, progress);
        if (child > 0) TL_SYSCALL(wait4, child, 0, __WALL, 0);
        if (progress->is_in_prctl && !progress->dies_of_prctl)
            progress->dies_of_prctl = true;
        else if (progress->next < count)
            fatal |= 1ULL << progress->next++;
    }
    tl_signals_restore(signals);
    TL_SYSCALL(munmap, page, sizeof(struct progress));
    return fatal;
}
