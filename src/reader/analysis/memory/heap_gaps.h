/* Where a capture lacks events of the heap, apart from what its marks say. Times are ticks. */
#ifndef TL_READER_ANALYSIS_MEMORY_HEAP_GAPS_H
#define TL_READER_ANALYSIS_MEMORY_HEAP_GAPS_H

#include "core/base/map.h"
#include "core/capture/capture.h"

/* Why it is not known whether a block leaked. */
enum tl_heap_doubt {
    TL_DOUBT_STOPPED,  /* the process outlived the capture */
    TL_DOUBT_EXEC,     /* it was replaced */
    TL_DOUBT_NOT_KEPT, /* by a flight recorder */
    TL_DOUBT_LOST,     /* events were lost, or the capture is damaged */
    TL_HEAP_DOUBTS
};

struct tl_heap_gaps {
    TL_ARRAY(uint64_t) not_kept; /* where those stretches of a flight recording begin, in order */
    uint64_t known_until;        /* a range that ends before this has all of its frees, but for those gaps */
    struct tl_map losses;        /* how many began before `until`, by process; 0 is for any process */
    bool marks_ends;             /* else a process is taken to have ended with its capture */
    bool is_attached;
};

struct tl_heap_gaps tl_heap_gaps_of(const struct tl_capture *capture, uint64_t until);
void tl_heap_gaps_release(struct tl_heap_gaps *gaps);

/* For JSON, and as a clause for people. */
const char *tl_heap_doubt_name(enum tl_heap_doubt doubt);
const char *tl_heap_doubt_text(enum tl_heap_doubt doubt);

#endif
