/* The calls of a signal handler that has interrupted a probe. The thread's shards may be half written just
 * then, so they are measured apart, without inspectors, and added when that probe ends. */
#ifndef TL_GUEST_PROFILER_INTERRUPTIONS_H
#define TL_GUEST_PROFILER_INTERRUPTIONS_H

#include "guest/profiler/engine.h"
#include "guest/profiler/threads.h"

/* A probe within a probe. `function` is NULL but at an entry. */
void tl_interruptions_note(struct tl_thread *thread, const struct tl_live_function *function,
                           const struct tl_tap *tap);
/* With signals blocked. */
void tl_interruptions_add(struct tl_thread *thread);

#endif
