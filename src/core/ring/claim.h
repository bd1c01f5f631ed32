/* How a thread gets its ring and larger buffers. Signals are blocked throughout. */
#ifndef TL_CORE_RING_CLAIM_H
#define TL_CORE_RING_CLAIM_H

#include "core/ring/state.h"

/* Learns what all of this process's threads have in common. A ring on a robust list can never be unmapped. */
void tl_claim_prepare(bool uses_robust_lists);
/* Gives the calling thread a ring, unless it has one or all are taken. */
struct tl_ring *tl_claim_ring(const struct tl_arena_view *view);
/* Moves the ring to a buffer of the next size, if there is one. */
bool tl_claim_larger_buffer(const struct tl_arena_view *view, struct tl_ring *ring);
/* Where the kernel looks for this thread's rseq section; NULL if it does not. */
void *tl_claim_rseq_cs(void);

#endif
