/* Follows stackless coroutines: their spans are on a thread's stack while they run, and parked while they are
 * suspended. See core/ring/coroutine_events.h. */
#ifndef TL_CORE_PAIRING_COROUTINES_H
#define TL_CORE_PAIRING_COROUTINES_H

#include "core/pairing/pairing.h"

/* What is known of a process's coroutines. All zeros is empty. */
struct tl_coroutines {
    struct tl_map running; /* from the stack pointer of a coroutine's zones to its frame */
    struct tl_map frames;  /* from an open zone's variable to its frame, or to itself if that is not known */
    struct tl_map offsets; /* from a zone's site to where its variable lay in a frame */
};

/* Handles one coroutine event. `words` is the payload of a record, or zeros. False if the event is
 * malformed. */
bool tl_coroutines_take(struct tl_pairing_thread *thread, struct tl_slot slot, const uint64_t words[2]);

#endif
