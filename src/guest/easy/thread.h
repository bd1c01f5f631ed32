/* The drop-in for easy_profiler, which turns its calls into libtickline's on the calling thread. This is what
 * it knows about each thread. Only that thread and its signal handlers touch it. */
#ifndef TL_GUEST_EASY_THREAD_H
#define TL_GUEST_EASY_THREAD_H

#include "guest/zones/start.h"

#include <easy/details/library.h>

struct tl_easy_thread {
    uint32_t depth;
    /* The complement of the lowest level that tickline_easy_end has closed since the innermost scope began,
     * so that 0 is none. From it a scope learns whether its block is still open, with no stack to overflow.
     */
    uint32_t closed;
    bool is_muted; /* the open frame began while events went nowhere, and is left out whole */
    bool is_watched, is_main;
    uint64_t kept_from; /* the library's, when this thread last recorded in memory */
    uint64_t frame_begin;
    const tickline_easy_descriptor *frame;
    tickline_easy_block *owned; /* the innermost open block that a caller owns */
    char name[64];
};

_Static_assert(sizeof(struct tl_easy_thread) <= TL_EASY_THREAD_WORDS * sizeof(uint64_t),
               "it has outgrown its room");

/* NULL if there is no memory for it. */
static inline struct tl_easy_thread *tl_easy_thread(void) {
    const struct tl_library *library = tl_library();
    return library ? (struct tl_easy_thread *)tl_guest_thread(library)->easy : NULL;
}

/* Arranges for the event that marks the thread's end. */
void tl_easy_watch_thread(struct tl_easy_thread *thread);

#endif
