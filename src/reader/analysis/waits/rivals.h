/* Finds who had the CPU while a thread was ready to run. Times are ticks. */
#ifndef TL_READER_ANALYSIS_WAITS_RIVALS_H
#define TL_READER_ANALYSIS_WAITS_RIVALS_H

#include "core/base/array.h"
#include "core/capture/capture.h"

struct tl_interval {
    uint64_t start, end;
};

typedef TL_ARRAY(struct tl_interval) tl_intervals;

enum tl_rival_kind { TL_RIVAL_THREAD, TL_RIVAL_PROCESS, TL_RIVAL_QUOTA, TL_RIVAL_HOST };

struct tl_rival {
    enum tl_rival_kind kind;
    uint32_t thread;   /* for a recorded thread */
    uint32_t pid;      /* for a process that is not recorded */
    char *name;        /* of that process, or of the cgroup; else NULL */
    uint64_t time;     /* its share of the intervals */
    tl_intervals runs; /* for a recorded thread: when it had that CPU within the intervals, in order */
};

typedef TL_ARRAY(struct tl_rival) tl_rivals;

/* The thread was preempted, or late after a wake, for all of `intervals`, which are in order and disjoint.
 * The rival with most time comes first. Time that no rival accounts for is left out. */
tl_rivals tl_rivals_of(const struct tl_capture *capture, uint32_t thread, const tl_intervals *intervals);
void tl_rivals_release(tl_rivals *rivals);

#endif
