/* Keeps the spans of a coroutine that has no stack on a thread's stack only while it runs. See
 * core/ring/coroutine_events.h. */
#ifndef TL_CORE_PAIRING_COROUTINES_H
#define TL_CORE_PAIRING_COROUTINES_H

#include "core/pairing/pairing.h"

/* A process's. All zeros is an empty one. */
struct tl_coroutines {
    struct tl_map running; /* from the stack pointer of a coroutine's zones to its frame */
    struct tl_map frames;  /* from an open zone's variable to its frame, or to itself if that is not known */
    struct tl_map offsets; /* from a zone's site to where its variable lay in a frame */
};

/* `words` are zeros for an event that is no record. False if no guest wrote it. */
bool tl_coroutines_take(struct tl_pairing_thread *thread, struct tl_slot slot, const uint64_t words[2]);

#endif
