/* An event walk whose context switches are refined by the waits. docs/samples.md gives the rules.
 *
 * A blocked switch within a wait gets that wait's stack, and its part after the wake or deadline becomes a
 * preemption. Where switches were only estimated from /proc, the waits take their place. */
#ifndef TL_READER_ANALYSIS_WAITS_OFF_CPU_WALK_H
#define TL_READER_ANALYSIS_WAITS_OFF_CPU_WALK_H

#include "core/capture/event_walk.h"

struct tl_off_cpu_walk;

/* As tl_event_walk_new. A thread's switches come in time order, and do not
 * overlap. A switch may come after later events, but not after one of its own thread that follows its end. */
struct tl_off_cpu_walk *tl_off_cpu_walk_new(const struct tl_capture *capture,
                                            const struct tl_selection *selection, uint32_t kinds);
/* NULL at the end. For a switch, `*wait` is the innermost TL_EVENT_WAIT that it lies in, or NULL. Both last
 * until the next call. `wait` may be NULL. */
const struct tl_event *tl_off_cpu_walk_next(struct tl_off_cpu_walk *walk, const struct tl_event **wait);
void tl_off_cpu_walk_free(struct tl_off_cpu_walk *walk);

#endif
