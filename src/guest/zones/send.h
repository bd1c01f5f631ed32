/* Sends an event to the recorder, to the program's own store, or to both. Any thread, also in a signal
 * handler. */
#ifndef TL_GUEST_ZONES_SEND_H
#define TL_GUEST_ZONES_SEND_H

#include "guest/zones/attach.h"
#include "guest/zones/library.h"

/* Where events go now: TL_TO_*. `library` may be NULL. Not under its lock. */
static inline unsigned tl_routes(const struct tl_library *library) {
    unsigned routes =
        library ? atomic_load_explicit(&library->attach_control.active, memory_order_acquire) : 0;
    if (TL_LIKELY(!(routes & (TL_ATTACH_REQUESTED | TL_ANSWERING)))) return routes;
    tl_answer_attach();
    return library->attach_control.active & TL_ROUTE_BITS;
}

/* Writes to each place that the route names, with one time if it can. */
void tl_send(const struct tl_library *library, unsigned route, struct tl_raw_event *event);
void tl_report_fault(const struct tl_library *library, enum tl_fault fault);

#endif
