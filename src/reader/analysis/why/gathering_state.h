/* The state of one gathering of evidence, which takes a thread's events in the order of time. */
#ifndef TL_READER_ANALYSIS_WHY_GATHERING_STATE_H
#define TL_READER_ANALYSIS_WHY_GATHERING_STATE_H

#include "reader/analysis/why/gathering.h"
#include "reader/analysis/why/stretches.h"

struct tl_gathering {
    const struct tl_capture *capture;
    struct tl_evidence_source *source;
    struct tl_evidence *evidence;
    bool is_paging;
    tl_stretches stretches;
    uint64_t off_until; /* so that overlapping switches count once */
    uint64_t ticks[TL_PARTS], total_ticks;
    uint64_t unseen_ticks;  /* the running ticks in which switches may be missing */
    uint64_t sampled_ns[2]; /* sampled running time: [0] where switches are known, [1] where not */
    uint64_t ran_beside_ns; /* sampled during another thread's collection, where switches are missing */
    uint64_t preempted_ticks, wakes; /* so far */
    struct tl_map ways;              /* from a stack to 1 more than its tl_way */

    /* The ticks within watched calls, and how many of them were off the CPU. */
    struct tl_stack_weights in_calls, off_in_calls;
    uint64_t in_call_until, longest_on_file;
    uint32_t stack_on_file; /* of that call */

    size_t call;
    uint32_t last_stack;          /* of the latest sample in that call, or 0 */
    uint64_t stackless[TL_PARTS]; /* nanoseconds since then */
};

/* The index of the first stretch that ends after that time. */
size_t tl_first_stretch_after(const struct tl_gathering *gathering, uint64_t time);
/* Call it before weighing anything in the stretch. */
void tl_move_to_stretch(struct tl_gathering *gathering, const struct tl_stretch *stretch);
/* Shares the time that has no stack between the last sample and the one that follows, which may be 0. */
void tl_place_stackless_time(struct tl_gathering *gathering, uint32_t next_stack);

#endif
