/* What one thread did during some calls, added up. */
#ifndef TL_ANALYSIS_WHY_EVIDENCE_H
#define TL_ANALYSIS_WHY_EVIDENCE_H

#include "analysis/stack_weights.h"
#include "analysis/why/calls.h"

enum tl_part {
    TL_PART_RUNNING,
    TL_PART_BLOCKED,
    TL_PART_PREEMPTED,
    TL_PART_GC,
    TL_PART_PROFILER,
    TL_PART_UNKNOWN,
    TL_PARTS
};

/* The spans of one site inside the calls, at any depth. */
struct tl_child {
    uint32_t site;
    uint32_t depth; /* of the longest */
    uint64_t calls;
    uint64_t total, longest; /* in ticks; a recursive call counts once */
    uint64_t open;
};

struct tl_evidence {
    uint64_t calls, duration_ns;
    uint64_t part_ns[TL_PARTS]; /* they sum to the duration */
    /* Amounts are nanoseconds, and counts are samples or waits. Unsampled and preempted time has no stack of
     * its own, and goes to the samples on either side of it in the same call. */
    struct tl_stack_weights stacks[TL_PARTS];
    uint64_t samples;         /* that have a stack */
    uint64_t missed_samples;  /* that found the thread in the kernel, and have none */
    uint64_t unsampled_ns;    /* of the running time: in the kernel */
    uint64_t away_ns;         /* of the unknown time: the call was on no stack of this thread */
    uint64_t stays[TL_PARTS]; /* how many waits, preemptions and pauses */
    uint32_t gc_generation;   /* the oldest that was collected */
    bool scheduling_is_known;

    TL_ARRAY(struct tl_child) children;
    struct tl_map child_places; /* from a site to 1 more than its index */
    uint64_t child_calls;
};

/* The calls are of one thread, in order and disjoint. There may be none. */
struct tl_evidence tl_evidence_of(const struct tl_capture *capture, const struct tl_finished_call *calls,
                                  size_t count);
void tl_evidence_release(struct tl_evidence *evidence);

#endif
