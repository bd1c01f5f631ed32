/* The writer's clock. A program may forbid itself the cycle counter, or the system call that replaces it.
 * Any thread, also in a signal handler. */
#ifndef TL_CORE_RING_CLOCK_H
#define TL_CORE_RING_CLOCK_H

#include "core/ring/state.h"

/* In the arena's ticks, also on a thread that may not read the cycle counter; 0 if it can read no clock. */
uint64_t tl_ring_now(void);
/* As tl_futex_wait, but it spins if it must. */
void tl_ring_wait(_Atomic uint32_t *word, uint32_t value, long milliseconds);

/* Call it before this thread has the kernel make the cycle counter fault. */
void tl_ring_lose_counter(void);
/* The same for a thread that may have done so unseen. */
void tl_ring_check_counter(void);
/* Ends this process's recording if it can read no clock any more, and counts that as one loss. */
void tl_ring_leave_if_clockless(const struct tl_arena_view *view);

#endif
