/* What a writer does once the program has taken something away from itself. Calls no library. */
#ifndef TL_CORE_RING_CONFINE_H
#define TL_CORE_RING_CONFINE_H

#include "core/ring/writer.h"

/* The system calls that a writer may still want, by what they are for. A seccomp filter may kill the program
 * for any of them. */
enum {
    TL_CALLS_FUTEX = 1, /* to wait for room, and to ring the bell */
    TL_CALLS_IDS = 2,   /* to give a new thread or child a ring */
    TL_CALLS_MAP = 4,
    TL_CALLS_CLOCK = 8,
    TL_CALLS_MASK = 16, /* to block signals */
    TL_CALLS_OTHER = 32,
    TL_CALLS_ALL = 63,
};

/* Call it before the program installs a filter. From then on the process makes none of these, nor any of
 * TL_CALLS_OTHER. What it can map beforehand, it does. */
void tl_ring_confine(uint32_t forbidden);
/* The same for strict mode, which allows not even the cycle counter. This thread's recording ends. */
void tl_ring_silence_thread(void);

static inline bool tl_ring_forbids(uint32_t calls) {
    return tl_ring_state->forbidden & calls;
}

static inline bool tl_ring_is_confined(void) {
    return tl_ring_forbids(TL_CALLS_OTHER);
}

/* As tl_futex_wait, but it spins if it must. */
void tl_ring_wait(_Atomic uint32_t *word, uint32_t value, long milliseconds);

/* Call it before this thread has the kernel make the cycle counter fault. */
void tl_ring_lose_counter(void);
/* The same for a thread that may have done so unseen. */
void tl_ring_check_counter(void);

#endif
