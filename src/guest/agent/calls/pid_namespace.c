#include "guest/agent/calls/pid_namespace.h"

#include "core/base/syscall.h"
#include "core/protocol/plan.h"
#include "guest/agent/calls/end_of_waits.h"

#include <sys/shm.h>

/* A child inherits this, since it cannot return to an outer namespace. */
static atomic_bool is_foreign;

/* The kernel gives 0 for a pid that the caller's namespace does not hold. A process that has lost sight of
 * the arena can ask only about its parent. */
static bool cannot_see_recorder(const struct tl_arena_view *view) {
    struct shmid_ds status = {0};
    if (!tl_ring_begin_asking()) return false;
    long pid =
        TL_SYSCALL(shmctl, view->id, IPC_STAT, (long)&status) ? TL_SYSCALL(getppid, 0) : status.shm_cpid;
    tl_ring_end_asking();
    return !pid;
}

void tl_pid_namespace_check(const struct tl_arena_view *view) {
    if (!is_foreign && cannot_see_recorder(view)) {
        is_foreign = true;
        view->arena->unseen |= TL_UNSEEN_PID_NAMESPACE;
    }
    if (is_foreign && !(view->arena->wraps & TL_WRAP_IO)) return;
    if (is_foreign) tl_tell_end_of_waits();
    tl_ring_fixed_state.process.knows_pid_namespace = true;
}
