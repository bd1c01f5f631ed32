/* Copies the stack of each thread that stays blocked, once, and without waking it. One thread at a time. */
#ifndef TL_RECORDER_SOURCES_PERF_SLEEPERS_H
#define TL_RECORDER_SOURCES_PERF_SLEEPERS_H

#include "recorder/sources/perf/intake.h"

#include <sys/types.h>

/* All zeros is an empty one. */
struct tl_sleepers {
    struct tl_map blocked_since; /* by tid */
    tl_perf_records queue;       /* of blockings, oldest first; many are over */
    uint64_t budget_spent_until_ns;
    uint64_t refusals;
    uint8_t stack[TL_MAX_STACK_COPY];
};

void tl_sleepers_follow(struct tl_sleepers *sleepers, const struct tl_perf_record *perf_record);
/* Gives the copies to `intake`. All that happened before `now_ns` must have been followed. */
void tl_sleepers_visit(struct tl_sleepers *sleepers, uint64_t now_ns, struct tl_intake *intake);
void tl_sleepers_release(struct tl_sleepers *sleepers);

/* Copies up to TL_MAX_STACK_COPY bytes of a blocked thread's stack. Returns how many, or a negative errno. */
ssize_t tl_sleeper_copy(uint32_t pid, uint32_t tid, struct tl_registers *registers, void *stack);

#endif
