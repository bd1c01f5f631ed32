#include "recorder/system/sandbox.h"

#include "core/base/seccomp.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define CALL(use, name)                                                                                      \
    {                                                                                                        \
        use, #name, {                                                                                        \
            SYS_##name, 0                                                                                    \
        }                                                                                                    \
    }

/* Without those that the loader makes in any program. */
static const struct {
    enum tl_sandbox_use use;
    const char *name;
    struct tl_trial_call call;
} calls[] = {
    CALL(TL_FOR_GUESTS, shmget),
    CALL(TL_FOR_GUESTS, shmat),
    CALL(TL_FOR_GUESTS, shmctl),
    CALL(TL_FOR_GUESTS, shmdt),
    CALL(TL_FOR_GUESTS, mremap),
    CALL(TL_FOR_GUESTS, madvise),
    CALL(TL_FOR_GUESTS, get_robust_list),
    {TL_FOR_GUESTS, "prctl", {SYS_prctl, PR_GET_NAME}},
    {TL_FOR_GUESTS, "prctl", {SYS_prctl, PR_GET_TSC}},
    CALL(TL_FOR_GUESTS, getpid),
    CALL(TL_FOR_GUESTS, getppid),
    CALL(TL_FOR_GUESTS, gettid),
    CALL(TL_FOR_GUESTS, getcwd),
    CALL(TL_FOR_GUESTS, readlinkat),
    CALL(TL_FOR_GUESTS, faccessat),
    CALL(TL_FOR_GUESTS, clock_gettime),
    CALL(TL_FOR_GUESTS, getrusage),
    CALL(TL_FOR_GUESTS, sched_yield),
    CALL(TL_FOR_GUESTS, tgkill),
    CALL(TL_FOR_COPYING, process_vm_readv),
    CALL(TL_FOR_BARRIERS, membarrier),
    CALL(TL_FOR_DESCRIPTORS, fcntl),
    CALL(TL_FOR_DESCRIPTORS, getsockname),
    CALL(TL_FOR_DESCRIPTORS, getpeername),
    CALL(TL_FOR_DESCRIPTORS, getsockopt),
    {TL_FOR_PEERS, "socket", {SYS_socket, AF_NETLINK}},
    CALL(TL_FOR_TIMERS, timer_create),
    CALL(TL_FOR_TIMERS, timer_settime),
    CALL(TL_FOR_TIMERS, timer_delete),
    CALL(TL_FOR_TIMERS, sigaltstack),
    CALL(TL_FOR_PERF, perf_event_open),
    CALL(TL_FOR_TRACING, ptrace),
    CALL(TL_FOR_SCHEDULING, sched_getattr),
    CALL(TL_FOR_SCHEDULING, sched_setattr),
    CALL(TL_FOR_SCHEDULING, sched_setaffinity),
};

static const char *fatal[TL_SANDBOX_USES];

static void try_all(void) {
    struct tl_trial_call trials[TL_COUNT(calls)];
    for (size_t i = 0; i < TL_COUNT(calls); i++) trials[i] = calls[i].call;
    uint64_t found = tl_seccomp_fatal_calls(trials, TL_COUNT(calls));
    for (size_t i = TL_COUNT(calls); i--;)
        if (found >> i & 1) fatal[calls[i].use] = calls[i].name;
}

const char *tl_sandbox_kills(enum tl_sandbox_use use) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, try_all);
    return fatal[use];
}
