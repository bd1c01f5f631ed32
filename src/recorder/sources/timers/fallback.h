/* This folder stands in for ../perf where perf_event_open is refused. Samples come from the agents' CPU
 * timers (timers), and time off the CPU is estimated from /proc (waits). One polling thread does both. */
#ifndef TL_RECORDER_SOURCES_TIMERS_FALLBACK_H
#define TL_RECORDER_SOURCES_TIMERS_FALLBACK_H

#include "recorder/sources/source.h"

extern const struct tl_source tl_fallback_source;

#endif
