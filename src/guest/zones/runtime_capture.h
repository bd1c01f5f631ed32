/* The subscriber that puts runtime events in the capture. */
#ifndef TL_GUEST_ZONES_RUNTIME_CAPTURE_H
#define TL_GUEST_ZONES_RUNTIME_CAPTURE_H

#include "guest/zones/library.h"

extern const tickline_subscriber tl_capture_subscriber;

/* A method's span floats, as a zone from tickline_zone_begin does, so any address in our own frames places
 * it. */
#define TL_METHOD_SP() TL_FLOATING_SP()

#endif
