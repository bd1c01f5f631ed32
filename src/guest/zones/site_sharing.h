/* Numbers the library's sites, and describes them to the recorder in the arena. Under the lock. */
#ifndef TL_GUEST_ZONES_SITE_SHARING_H
#define TL_GUEST_ZONES_SITE_SHARING_H

#include "guest/zones/library.h"

/* The number by which events will know a new site; 0 if the arena has no room for it. */
uint32_t tl_site_share(const struct tl_library *library, const struct tl_own_site *site);
/* Describes every site to a recorder that has just attached. */
void tl_sites_share_all(const struct tl_library *library, const struct tl_arena_view *view);

#endif
