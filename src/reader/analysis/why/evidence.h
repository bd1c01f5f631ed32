/* What one thread did during some calls, added up. */
#ifndef TL_READER_ANALYSIS_WHY_EVIDENCE_H
#define TL_READER_ANALYSIS_WHY_EVIDENCE_H

#include "reader/analysis/stacks/stack_weights.h"
#include "reader/analysis/waits/rivals.h"
#include "reader/analysis/why/blocks.h"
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

enum { TL_ENCLOSING_DEPTH = 8 };
/* Timers sample at each tick of the kernel, and ticks are at most this far apart. */
enum { TL_LONGEST_TICK_NS = 10000000 };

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
    uint64_t late_ns;            /* the part of the preempted time that followed a wake or a deadline */
    uint64_t late_by_socket_ns;  /* the part of that in which the wake may still have been on its way */
    uint64_t in_calls_ns;        /* the part of the running time that lay within watched system calls */
    char *longest_path;          /* if most of that was at one call on files: the longest's; or NULL */
    uint64_t unwatched_ns, unwatched_stays; /* the part of the blocked time that lay in no watched wait */
    uint64_t unaccounted_ns; /* where switches are rough: the time that no switch and no sample covers */
    bool had_full_ring, was_being_hooked;

    /* When these grow too many, only long ones are added. */
    tl_blocked_times blocks;
    tl_intervals preemptions;
    TL_ARRAY(char *) names; /* what the waits of `blocks` point at */

    /* By depth, the span that was open for most of the time, cut off where that time ends; or all zeros. */
    struct tl_finished_call enclosing[TL_ENCLOSING_DEPTH];
    TL_ARRAY(struct tl_child) children;
    struct tl_map child_places; /* from a site to 1 more than its index */
    uint64_t child_calls;
};

/* Whether `unproven_ns` is at least half of the unknown time. */
static inline bool tl_is_mostly_unproven(const struct tl_evidence *evidence) {
    return evidence->unproven_ns >= evidence->part_ns[TL_PART_UNKNOWN] / 2;
}

static inline bool tl_is_mostly_away(const struct tl_evidence *evidence) {
    return evidence->away_ns > evidence->part_ns[TL_PART_UNKNOWN] / 2;
}

static inline bool tl_ran_in_calls(const struct tl_evidence *evidence) {
    return evidence->in_calls_ns > evidence->part_ns[TL_PART_RUNNING] / 2;
}

/* Adds the child if it is new. */
struct tl_child *tl_evidence_child(struct tl_evidence *evidence, uint32_t site);
/* Pools the times, stacks, children and blocks of another thread with those of `sum`. Releases `more`. */
void tl_evidence_pool(struct tl_evidence *sum, struct tl_evidence *more);
/* Frees the blocks and the preemptions, which may be many. */
void tl_evidence_trim(struct tl_evidence *evidence);
void tl_evidence_release(struct tl_evidence *evidence);

#endif
