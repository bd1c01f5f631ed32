/* The process's table of sites. Finding one takes no lock. */
#ifndef TL_GUEST_ZONES_SITES_H
#define TL_GUEST_ZONES_SITES_H

#include "guest/zones/send.h"
#include "guest/zones/start.h"

/* NULL if the table is full. */
const struct tl_own_site *tl_site_find(struct tl_library *library, tickline_site *site, const char *name);

/* An event's site, and where it is to go. */
struct tl_routed {
    const struct tl_library *library;
    uint32_t site;
    unsigned route; /* 0 for nowhere */
};

TL_ALWAYS_INLINE struct tl_routed tl_route(tickline_site *site, const char *name) {
    struct tl_library *library = tl_library();
    unsigned route = tl_routes(library);
    if (!route) return (struct tl_routed){library, 0, 0};
    const struct tl_own_site *own = __atomic_load_n(&site->state, __ATOMIC_ACQUIRE);
    if (TL_UNLIKELY(!own || name != site->name || !name)) own = tl_site_find(library, site, name);
    if (TL_UNLIKELY(!own)) return (struct tl_routed){library, 0, 0};
    unsigned status = atomic_load_explicit(&(own->parent ? own->parent : own)->status, memory_order_relaxed);
    unsigned needed = tl_guest_thread(library)->suppressors ? TICKLINE_FORCED : TICKLINE_ON;
    if (TL_UNLIKELY((status & needed) != needed)) route = 0;
    return (struct tl_routed){library, own->number, route | (status & TL_SUPPRESSES)};
}

_Static_assert((int)TL_SUPPRESSES == (int)TICKLINE_OFF_WITHOUT_CHILDREN,
               "a status holds this bit of a route");

#endif
