/* What threads say of coroutines that have no stack: C++20's, and Rust's futures. One is known by an address
 * in its frame, and runs whenever its function is called. */
#ifndef TL_CORE_RING_COROUTINE_EVENTS_H
#define TL_CORE_RING_COROUTINE_EVENTS_H

#include "core/ring/slot.h"

enum {
    TL_SLOT_YIELD = 32, /* a C++ coroutine's function is left */

    /* The words of these records are a stack pointer and an address. */
    TL_SLOT_CONTINUE = 104,   /* such a function is entered, to run that frame */
    TL_SLOT_FRAME_ZONE_ENTER, /* a scoped zone whose variable is at that address, off the stack */
    TL_SLOT_FRAME_ZONE_LEAVE,
    /* Just before the begin and the end of a hooked function that polls a future. The address is that of its
     * state, which stands in place of the site; or 0 if that is not known. */
    TL_SLOT_POLL,
    TL_SLOT_POLLED,
};

/* As rustc numbers them. Each later state is an await. */
enum { TL_FUTURE_UNRESUMED, TL_FUTURE_RETURNED, TL_FUTURE_PANICKED };

static inline int tl_is_coroutine_event(uint32_t kind) {
    return kind == TL_SLOT_YIELD || (kind >= TL_SLOT_CONTINUE && kind <= TL_SLOT_POLLED);
}

#endif
