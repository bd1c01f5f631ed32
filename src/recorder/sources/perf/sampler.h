/* This folder records stack samples and context switches through perf_event_open. If that call is refused,
 * the source starts nothing and ../timers stands in.
 *
 * The reader thread empties the kernel's rings (perf_ring, intake), copies the stacks of blocked threads
 * (sleepers) and watches for new CPUs (hotplug). The unwinder thread turns the records into events
 * (timeline). The main thread opens the events (following), and looks for processes without any (census). */
#ifndef TL_RECORDER_SOURCES_PERF_SAMPLER_H
#define TL_RECORDER_SOURCES_PERF_SAMPLER_H

#include "recorder/sources/source.h"

enum { TL_DEFAULT_SAMPLE_HZ = 999, TL_MAX_SAMPLE_HZ = 20000 };

extern const struct tl_source tl_sampler_source;

#endif
