/* Stands in for the sampler where perf_event_open is refused: samples come from the agents' CPU timers, and
 * time off the CPU from /proc. */
#ifndef TL_RECORDER_SOURCES_TIMERS_FALLBACK_H
#define TL_RECORDER_SOURCES_TIMERS_FALLBACK_H

#include "recorder/sources/source.h"

extern const struct tl_source tl_fallback_source;

#endif
