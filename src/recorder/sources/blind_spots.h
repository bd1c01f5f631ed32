/* Says in the capture whether the heap and IO are recorded, and warns of what the agents know they cannot
 * see. */
#ifndef TL_RECORDER_SOURCES_BLIND_SPOTS_H
#define TL_RECORDER_SOURCES_BLIND_SPOTS_H

#include "recorder/sources/source.h"

/* List it first, so that it stops when the other sources have found every process. */
extern const struct tl_source tl_blind_spots_source;

#endif
