/* The state of core/ring/state.h for a module that is never unloaded, as the agent is. Its routines read it.
 */
#ifndef TL_CORE_RING_FIXED_STATE_H
#define TL_CORE_RING_FIXED_STATE_H

#include "core/ring/port.h"

extern struct tl_ring_state tl_ring_fixed_state;
extern __thread struct tl_ring_thread tl_ring_thread __attribute__((tls_model("initial-exec")));

static inline struct tl_port tl_ring_port(void) {
    return (struct tl_port){(char *)&tl_ring_thread - (char *)__builtin_thread_pointer(),
                            &tl_ring_fixed_state.process.epoch};
}

/* Whether the thread has a ring in the current arena, and may write to it the fast way. */
static inline bool tl_ring_writes_inline(void) {
    return tl_ring_thread.epoch == tl_ring_fixed_state.process.epoch;
}

/* Tries the fast way first. */
TL_ALWAYS_INLINE void tl_ring_send_record(const struct tl_raw_event *event) {
    struct tl_port port = tl_ring_port();
    if (TL_UNLIKELY(!tl_port_put_record(&port, event))) tl_ring_write_event(event);
}

#endif
