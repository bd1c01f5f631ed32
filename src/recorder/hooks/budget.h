/* Keeps the cost of hooks within a share of the program's own time, by having the busiest switched off.
 *
 * Running time earns credit and events spend it, so a short burst costs no hook. For the thread that drains
 * the rings. */
#ifndef TL_RECORDER_HOOKS_BUDGET_H
#define TL_RECORDER_HOOKS_BUDGET_H

#include "core/base/clock.h"
#include "core/ring/arena.h"
#include "recorder/stacks/event_cost.h"

struct tl_budget;

struct tl_budget *tl_budget_new(const struct tl_arena_view *view, enum tl_clock clock, double percent);
void tl_budget_free(struct tl_budget *budget); /* accepts NULL */

/* Where samples are to go, until the budget is freed. NULL for a NULL budget. */
struct tl_event_cost *tl_budget_event_cost(struct tl_budget *budget);

/* Counts the next of one thread's slots that begin or end spans. */
void tl_budget_count(struct tl_budget *budget, const struct tl_slot *slots, size_t count, uint32_t tid);
/* Call it after each drain. It tells `switched_off` of each site that it switches off. */
void tl_budget_enforce(struct tl_budget *budget, void (*switched_off)(void *context, uint32_t site),
                       void *context);

#endif
