/* A process in a pid namespace of its own knows itself by other numbers than the recorder does, so its waits
 * could not be joined to its samples and switches. Any thread. */
#ifndef TL_GUEST_AGENT_CALLS_PID_NAMESPACE_H
#define TL_GUEST_AGENT_CALLS_PID_NAMESPACE_H

#include "core/ring/fixed_state.h"

void tl_pid_namespace_check(const struct tl_arena_view *view);

/* Whether this process's calls are of any use to the recorder. */
static inline bool tl_pid_namespace_allows_watching(const struct tl_arena_view *view) {
    if (TL_LIKELY(tl_ring_fixed_state.process.knows_pid_namespace)) return true;
    tl_pid_namespace_check(view);
    return tl_ring_fixed_state.process.knows_pid_namespace;
}

#endif
