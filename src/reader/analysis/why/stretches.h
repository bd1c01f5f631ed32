/* Cuts calls into disjoint stretches by what held them, and finds their children. Times are ticks. */
#ifndef TL_READER_ANALYSIS_WHY_STRETCHES_H
#define TL_READER_ANALYSIS_WHY_STRETCHES_H

#include "reader/analysis/why/evidence.h"

struct tl_stretch {
    uint64_t start, end;
    /* GC, PROFILER, UNKNOWN while the call was away, or RUNNING if it was up to the scheduler. */
    enum tl_part part;
    size_t call;    /* an index */
    bool is_unseen; /* switches may be missing from it */
};

typedef TL_ARRAY(struct tl_stretch) tl_stretches;

/* All that touches the calls, of which there is at least one, on their thread. Borrows them. */
struct tl_selection tl_selection_of_calls(const struct tl_finished_call *calls, size_t count);

/* In order. Fills in the children and the pauses of `evidence`. Release with TL_RELEASE. */
tl_stretches tl_stretches_of(const struct tl_capture *capture, const struct tl_finished_call *calls,
                             size_t count, struct tl_evidence *evidence);

#endif
