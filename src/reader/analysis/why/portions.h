/* Divides the time for which a thread was blocked among those who kept it waiting. Times are ticks. */
#ifndef TL_READER_ANALYSIS_WHY_PORTIONS_H
#define TL_READER_ANALYSIS_WHY_PORTIONS_H

#include "reader/analysis/why/gathering.h"

/* Why a chain goes no further. */
enum tl_chain_end {
    TL_END_ITSELF, /* the thread waited for no other */
    TL_END_TIMED_OUT,
    TL_END_OUTSIDE,   /* what ended the wait is not in the capture */
    TL_END_UNWATCHED, /* it was blocked in no watched call */
    TL_END_MISSING,   /* the waits of that time were lost, or had yet to be written */
    TL_END_UNBORN,    /* the thread that ended the wait did not exist for most of it */
    TL_END_SEVERAL,   /* no one thread accounts for most of the time, but several do */
    TL_END_UNCLEAR,   /* no one thread or reason accounts for most of it */
    TL_CHAIN_ENDS
};

struct tl_portion {
    uint64_t start, end;
    uint32_t thread;           /* who accounts for it, or 0 */
    enum tl_chain_end why_not; /* if nobody does */
    const struct tl_blocked_time *block;
};

typedef TL_ARRAY(struct tl_portion) tl_portions;

/* Divides the blocks that were spent waiting for a collection, or else the others. The portions borrow the
 * blocks, and keep their order. Release with TL_RELEASE. */
tl_portions tl_portions_of(struct tl_evidence_source *source, const tl_blocked_times *blocks, bool is_for_gc);

#endif
