/* Stack samples and context switches, through perf_event_open. If that is refused it starts nothing. */
#ifndef TL_RECORDER_SOURCES_PERF_SAMPLER_H
#define TL_RECORDER_SOURCES_PERF_SAMPLER_H

#include "recorder/sources/source.h"

enum { TL_DEFAULT_SAMPLE_HZ = 999, TL_MAX_SAMPLE_HZ = 20000 };

extern const struct tl_source tl_sampler_source;

#endif
