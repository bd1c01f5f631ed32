/* Functions that are not hooked, but whose exits are watched because hooked ones end in tail calls to them,
 * have no sites. The budget switches them all off together, under this number. */
#ifndef TL_CORE_RING_FOLLOWED_SITE_H
#define TL_CORE_RING_FOLLOWED_SITE_H

#include "core/ring/slot.h"

#define TL_FOLLOWED_SITE (TL_FIRST_GUEST_SITE - 1)

#endif
