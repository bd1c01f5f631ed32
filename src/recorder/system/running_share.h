/* For how much of the time between their events threads are on a CPU. Events alone cannot tell work from a
 * short sleep, so the kernel is asked now and then. All zeros is a new one. One thread at a time. */
#ifndef TL_RECORDER_SYSTEM_RUNNING_SHARE_H
#define TL_RECORDER_SYSTEM_RUNNING_SHARE_H

#include "core/base/array.h"
#include "core/base/map.h"

struct tl_running_thread {
    uint32_t tid;
    uint64_t last_time; /* the caller's: of the thread's latest event, or 0 */
    uint64_t ticks;     /* the caller adds the time between events */
    uint64_t cpu_ns, read_ns;
};

struct tl_running_share {
    TL_ARRAY(struct tl_running_thread) threads;
    struct tl_map places; /* by tid: one more than the index */
    uint64_t due_ns;
    double recent_cpu_ns, recent_ns;
};

/* Valid until the next call of any of these. */
struct tl_running_thread *tl_running_thread(struct tl_running_share *share, uint32_t tid);
/* At most 1, and 1 while it is unknown. */
double tl_running_share_update(struct tl_running_share *share, double ns_in_tick);
void tl_running_share_release(struct tl_running_share *share);

#endif
