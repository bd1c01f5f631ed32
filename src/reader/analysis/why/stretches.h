/* Cuts calls into disjoint stretches by what the thread's time went to, and finds their children. Times are
 * ticks. */
#ifndef TL_READER_ANALYSIS_WHY_STRETCHES_H
#define TL_READER_ANALYSIS_WHY_STRETCHES_H

#include "reader/analysis/why/evidence.h"

struct tl_stretch {
    uint64_t start, end;
    /* GC or PROFILER for a pause, and UNKNOWN while the call was off this thread's stack. The rest is
     * RUNNING, for context switches to divide further. So is another thread's collection, if switches can
     * show whether this thread waited for it. */
    enum tl_part part;
    size_t call;       /* the call's index */
    bool is_unseen;    /* switches may be missing from it */
    bool is_unwritten; /* that is because the capture does not reach its call's end yet */
    bool is_paused;    /* another thread, or one that is not known, was collecting garbage */
    uint32_t collector;
};

typedef TL_ARRAY(struct tl_stretch) tl_stretches;

static inline bool tl_is_known_to_run(const struct tl_stretch *stretch) {
    return stretch->part == TL_PART_RUNNING && !stretch->is_unseen;
}

/* Selects all that overlaps the calls on their thread. There must be at least one, and it borrows them. */
struct tl_selection tl_selection_of_calls(const struct tl_finished_call *calls, size_t count);

/* Returns the stretches in order, and fills in the children and pauses of `evidence`. Release with
 * TL_RELEASE. */
tl_stretches tl_stretches_of(const struct tl_capture *capture, const struct tl_finished_call *calls,
                             size_t count, struct tl_evidence *evidence);

#endif
