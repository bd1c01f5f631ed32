/* An interpreter spends time of its own on calling the adapter, which samples cannot tell from the program's.
 * The adapter times that in the interpreter at hand, counts the calls, and keeps the counters of
 * core/ring/cost_counters.h. */
#ifndef TL_GUEST_RUNTIMES_DISPATCH_COST_H
#define TL_GUEST_RUNTIMES_DISPATCH_COST_H

#include "core/base/compiler.h"

#include <stdint.h>

enum { TL_DISPATCHES_TO_A_READING = 16384 };

/* The nanoseconds of one run, by the median of a few. */
double tl_time_trial(void (*run)(void *context), void *context);
/* What one call of the adapter costs the interpreter, and the share of time in Python's evaluation loop that
 * it loses besides. */
void tl_dispatch_cost_set(double ns, double loop_share);
void tl_dispatch_cost_add_reading(void);

/* `count` belongs to whoever may run the interpreter now. */
static inline void tl_dispatch_count(uint32_t *count) {
    if (TL_UNLIKELY(++*count % TL_DISPATCHES_TO_A_READING == 0)) tl_dispatch_cost_add_reading();
}

#endif
