/* Polls the counters of the program's processes and of the system, on a thread of its own. */
#ifndef TL_RECORDER_SOURCES_POLLED_COUNTERS_H
#define TL_RECORDER_SOURCES_POLLED_COUNTERS_H

#include "recorder/sources/source.h"

extern const struct tl_source tl_counters_source;

#endif
