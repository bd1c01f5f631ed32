/* Starts libtickline, from its constructor or at the first event, whichever comes first. */
#ifndef TL_GUEST_ZONES_START_H
#define TL_GUEST_ZONES_START_H

#include "guest/zones/library.h"

struct tl_library *tl_library_slowly(void);

/* NULL if there is no memory for it, or for the calling thread's state. All else in this folder needs both.
 */
static inline struct tl_library *tl_library(void) {
    return TL_LIKELY(tl_quick_library) ? tl_quick_library : tl_library_slowly();
}

#endif
