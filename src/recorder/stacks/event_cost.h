/* What an event of a hook costs in this run: the time that samples find in the hooks, divided by the events
 * of the same period. Cache misses can make that several times what it is in a small loop. */
#ifndef TL_RECORDER_STACKS_EVENT_COST_H
#define TL_RECORDER_STACKS_EVENT_COST_H

#include "core/base/array.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct tl_address_space;

struct tl_counted_events {
    uint64_t ns, events;
};

/* Set the first two and zero the rest. */
struct tl_event_cost {
    double clock_read_ns;
    bool has_meters; /* whose readings do not count */

    /* The unwinding thread writes these, and may lag by any time. */
    _Atomic uint64_t hooks_ns, period_ns, sampled_until_ns;
    _Atomic uint32_t recent_samples, recent_followed; /* all, and those in the exits of followed functions */

    /* Only the main thread uses these. */
    TL_ARRAY(struct tl_counted_events) unsampled;
    uint64_t taken_hooks_ns;
    double recent_ns, recent_events;
};

/* A sample's addresses, innermost first. Accepts a NULL `cost`. */
void tl_event_cost_take_sample(struct tl_event_cost *cost, const struct tl_address_space *space,
                               const uint64_t *addresses, size_t count, uint64_t ns, uint64_t period_ns);
/* Takes the events since the last call, which were those of so many hooks. Returns the cost of one. */
double tl_event_cost_update(struct tl_event_cost *cost, uint64_t events, size_t hooks);
/* The share of the CPU time that goes to watching the exits of followed functions, which mostly write no
 * event. 0 until there are samples enough. */
double tl_event_cost_followed_share(const struct tl_event_cost *cost);
void tl_event_cost_release(struct tl_event_cost *cost);

#endif
