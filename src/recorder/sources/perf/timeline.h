/* Follows each thread on and off the CPU, and writes its samples and switches. One thread at a time. */
#ifndef TL_RECORDER_SOURCES_PERF_TIMELINE_H
#define TL_RECORDER_SOURCES_PERF_TIMELINE_H

#include "recorder/sources/perf/perf_record.h"

struct tl_timeline_options {
    struct tl_sink *sink;
    struct tl_stacks *stacks; /* borrowed */
    uint64_t period_ns;
    bool sees_kernel, whole_system;
    struct tl_contention_log *contention_log; /* may be NULL */
};

struct tl_timeline;

struct tl_timeline *tl_timeline_new(const struct tl_timeline_options *options);
/* Give it the records in the order of their times. */
void tl_timeline_take(struct tl_timeline *timeline, const struct tl_perf_record *record);
/* Writes the finished events to the sink. Every record from before `ns` must have been taken. */
void tl_timeline_flush(struct tl_timeline *timeline, uint64_t ns);
/* The threads have used at least this much CPU time. If the records show much less, the user is warned. */
void tl_timeline_expect(struct tl_timeline *timeline, uint64_t cpu_ns);
/* Ends each thread's last run or wait at `ns`, warns of missing data, and frees the timeline. */
void tl_timeline_finish(struct tl_timeline *timeline, uint64_t ns);

#endif
