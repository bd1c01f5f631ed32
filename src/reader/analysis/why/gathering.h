/* Gathers the evidence about a thread from its spans and events. */
#ifndef TL_READER_ANALYSIS_WHY_GATHERING_H
#define TL_READER_ANALYSIS_WHY_GATHERING_H

#include "reader/analysis/why/evidence.h"

/* A capture, with what makes it cheap to read the same parts many times. */
struct tl_evidence_source {
    const struct tl_capture *capture;
    struct tl_event_index *index;
    struct tl_futex_uses uses;
};

/* The calls are of one thread, in order and disjoint. There may be none. With `is_paging`, blocked time that
 * has no stack goes to the samples on either side of it, and unaccounted time counts as blocked. */
struct tl_evidence tl_evidence_of(struct tl_evidence_source *source, const struct tl_finished_call *calls,
                                  size_t count, bool is_paging);

#endif
