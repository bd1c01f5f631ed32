/* Copies the stack of each thread that stays blocked, once, and without waking it. One thread at a time. */
#ifndef TL_RECORDER_SOURCES_PERF_SLEEPERS_H
#define TL_RECORDER_SOURCES_PERF_SLEEPERS_H

#include "recorder/sources/perf/intake.h"

/* All zeros is an empty one. */
struct tl_sleepers {
    struct tl_map blocked_since; /* by tid */
    tl_perf_records queue;       /* the waits that have no stack yet, oldest first; many have ended */
    uint64_t budget_spent_until_ns;
    uint64_t refusals; /* copies that the kernel did not permit */
    uint8_t stack[TL_MAX_STACK_COPY];
};

/* Notes which threads block and resume. Give it every record, in the order of time. */
void tl_sleepers_follow(struct tl_sleepers *sleepers, const struct tl_perf_record *record);
/* Copies the stacks that are due, and adds them to `intake`. Every record from before `now_ns` must have been
 * followed. */
void tl_sleepers_visit(struct tl_sleepers *sleepers, uint64_t now_ns, struct tl_intake *intake);
void tl_sleepers_release(struct tl_sleepers *sleepers);

#endif
