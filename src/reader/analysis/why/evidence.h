/* What one thread did during some calls, added up. */
#ifndef TL_READER_ANALYSIS_WHY_EVIDENCE_H
#define TL_READER_ANALYSIS_WHY_EVIDENCE_H

#include "reader/analysis/stacks/stack_weights.h"
#include "reader/analysis/why/calls.h"

enum tl_part {
    TL_PART_RUNNING,
    TL_PART_BLOCKED,
    TL_PART_PREEMPTED,
    TL_PART_GC,
    TL_PART_PROFILER,
    TL_PART_UNKNOWN,
    TL_PARTS
};

/* Why the capture cannot tell running from waiting. */
enum tl_blindness { TL_BLIND_ROUGH, TL_BLIND_NO_SWITCHES, TL_BLIND_LATE, TL_BLIND_UNFOLLOWED, TL_BLIND_LOST };

/* The spans of one site inside the calls, at any depth. */
struct tl_child {
    uint32_t site;
    uint32_t depth; /* the depth of the longest */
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
    uint64_t samples;         /* the samples that have a stack */
    uint64_t missed_samples;  /* the samples that found the thread in the kernel, and have no stack */
    uint64_t unsampled_ns;    /* the part of the running time that was spent in the kernel */
    uint64_t away_ns;         /* the part of the unknown time in which the call was off this thread's stack */
    uint64_t stays[TL_PARTS]; /* how many waits, preemptions and pauses */
    uint32_t gc_generation;   /* the oldest that was collected */
    uint64_t unproven_ns;     /* the part of the unknown time in which the thread may have run or waited */
    enum tl_blindness blindness; /* the chief reason for that */
    uint64_t stolen_ns;          /* the part of the preempted time that a virtual machine's host took */

    TL_ARRAY(struct tl_child) children;
    struct tl_map child_places; /* from a site to 1 more than its index */
    uint64_t child_calls;
};

/* Whether `unproven_ns` is at least half of the unknown time. */
static inline bool tl_is_mostly_unproven(const struct tl_evidence *evidence) {
    return evidence->unproven_ns >= evidence->part_ns[TL_PART_UNKNOWN] / 2;
}

/* The calls are of one thread, in order and disjoint. There may be none. */
struct tl_evidence tl_evidence_of(const struct tl_capture *capture, const struct tl_finished_call *calls,
                                  size_t count);
void tl_evidence_release(struct tl_evidence *evidence);

#endif
