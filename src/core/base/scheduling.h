/* What a thread asks of the kernel's scheduler. */
#ifndef TL_CORE_BASE_SCHEDULING_H
#define TL_CORE_BASE_SCHEDULING_H

#include "core/base/syscall.h"

#include <stdint.h>

/* Asks for a short time slice, for a thread that does little but must do it soon. Since Linux 6.12, such a
 * thread need not wait for a busy one to finish its slice. */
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
