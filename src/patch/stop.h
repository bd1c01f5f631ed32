/* Changes code while every other thread of the process stands still, outside the bytes that change.
 *
 * A helper process holds them with ptrace. Unlike a signal, that reaches threads that block signals and cuts
 * no sleep short. */
#ifndef TL_PATCH_STOP_H
#define TL_PATCH_STOP_H

#include "base/syscall.h"

#include <stdbool.h>
#include <stdint.h>

/* Both functions may run in the helper, which shares our memory, and may call no library. */
struct tl_stop {
    bool (*is_in_the_way)(void *context, uint64_t address);
    void (*work)(void *context);
    void *context;
    uint64_t signal_return; /* where signal handlers return to; or 0 */
};

/* Returns 0 once the work is done; -EPERM if ptrace is refused, as under a debugger; -EBUSY if a thread stays
 * in the way. */
int tl_stop_threads(const struct tl_stop *stop);

/* For a thread that holds others. Since Linux 6.12, a task that asks for short turns need not wait for a busy
 * one to finish its own. */
static inline void tl_hurry(void) {
    enum { SHORT_TURN_NS = 100000 };
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice, priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (TL_SYSCALL(sched_getattr, 0, (long)&attributes, sizeof attributes, 0)) return;
    attributes.runtime = SHORT_TURN_NS;
    TL_SYSCALL(sched_setattr, 0, (long)&attributes, 0);
}

#endif
