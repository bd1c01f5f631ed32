/* Merges the kernel's rings in the order of time, and keeps the thread table up to date from them. Any
 * thread. Its lock comes after the sink's. */
#ifndef TL_RECORDER_SOURCES_PERF_INTAKE_H
#define TL_RECORDER_SOURCES_PERF_INTAKE_H

#include "recorder/sources/perf/perf.h"

struct tl_intake;

/* Borrows both. These two take the sink's lock. */
struct tl_intake *tl_intake_new(struct tl_perf *perf, struct tl_sink *sink);
void tl_intake_free(struct tl_intake *intake);

/* Replaces `perf_records` with all that has happened since the last call. Returns up to when. */
uint64_t tl_intake_take(struct tl_intake *intake, tl_perf_records *perf_records);
/* Stamps it with the time, and merges it with the kernel's. */
void tl_intake_add(struct tl_intake *intake, struct tl_perf_record perf_record);
/* The same for what `look` fills in, unless it returns false. That is stamped first, so that what the kernel
 * tells of a change meanwhile comes after it. */
void tl_intake_observe(struct tl_intake *intake,
                       bool (*look)(void *context, struct tl_perf_record *perf_record), void *context);
/* Keeps other threads from the rings, so that more can be added. */
void tl_intake_lock(struct tl_intake *intake);
void tl_intake_unlock(struct tl_intake *intake);

#endif
