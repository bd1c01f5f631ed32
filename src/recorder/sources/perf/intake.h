/* Merges the kernel's rings in the order of time, and keeps the thread table up to date from them. Any
 * thread. Its lock comes after the sink's. */
#ifndef TL_RECORDER_SOURCES_PERF_INTAKE_H
#define TL_RECORDER_SOURCES_PERF_INTAKE_H

#include "recorder/sources/perf/perf.h"

struct tl_intake;

/* The intake borrows `perf` and `sink`. Both functions take the sink's lock. */
struct tl_intake *tl_intake_new(struct tl_perf *perf, struct tl_sink *sink);
void tl_intake_free(struct tl_intake *intake);

/* Replaces `records` with the sorted records since the last call. Returns the time up to which they are
 * complete. */
uint64_t tl_intake_take(struct tl_intake *intake, tl_perf_records *records);
/* Gives one of the recorder's own records the present time, and merges it with the kernel's. */
void tl_intake_add(struct tl_intake *intake, struct tl_perf_record record);
/* Adds the record that `look` fills in, unless it returns false. The time is taken before the call, so the
 * kernel's record of any change during the call sorts after this one. */
void tl_intake_observe(struct tl_intake *intake, bool (*look)(void *context, struct tl_perf_record *record),
                       void *context);
/* Keeps other threads from reading the rings, so that rings can be added. */
void tl_intake_lock(struct tl_intake *intake);
void tl_intake_unlock(struct tl_intake *intake);

#endif
