/* Keeps the cost of hooks within a share of the program's own time, by having the busiest switched off.
 *
 * Running time earns credit and events spend it, so a short burst costs no hook. For the thread that drains
 * the rings. */
#ifndef TL_RECORDER_BUDGET_H
#define TL_RECORDER_BUDGET_H

#include "base/clock.h"
#include "ring/arena.h"

struct tl_budget;

struct tl_budget *tl_budget_new(const struct tl_arena_view *view, enum tl_clock clock, double percent);
void tl_budget_free(struct tl_budget *budget); /* accepts NULL */

/* Some of one thread's events about spans. `*last_time` is that of its event before them, or 0: meters and
 * other records break a thread's events into runs as short as one. */
void tl_budget_count(struct tl_budget *budget, const struct tl_slot *slots, size_t count,
                     uint64_t *last_time);
/* After each drain. Tells `switched_off` of each site that it gives up. */
void tl_budget_enforce(struct tl_budget *budget, void (*switched_off)(void *context, uint32_t site),
                       void *context);

#endif
