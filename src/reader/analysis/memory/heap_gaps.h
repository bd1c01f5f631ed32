/* Where a capture lacks heap events, apart from the gaps that heap_marks.h marks. Times are ticks. */
#ifndef TL_READER_ANALYSIS_MEMORY_HEAP_GAPS_H
#define TL_READER_ANALYSIS_MEMORY_HEAP_GAPS_H

#include "core/base/map.h"
#include "core/capture/capture.h"

/* Why it is not known whether a block leaked. */
enum tl_heap_doubt {
    TL_DOUBT_STOPPED,  /* the process outlived the capture */
    TL_DOUBT_EXEC,     /* the process called exec */
    TL_DOUBT_NOT_KEPT, /* a flight recorder dropped part of the run */
    TL_DOUBT_LOST,     /* events were lost, or the capture is damaged */
    TL_HEAP_DOUBTS
};

struct tl_heap_gaps {
    TL_ARRAY(uint64_t) not_kept; /* where each period that a flight recorder dropped begins, in order */
    uint64_t known_until;        /* a range that ends before this has all of its frees, but for those gaps */
    struct tl_map losses;        /* by process, the losses that began before `until`; process 0 means any */
    bool marks_ends;             /* the capture marks where processes end; else they end with the capture */
    bool is_attached;
};

struct tl_heap_gaps tl_heap_gaps_of(const struct tl_capture *capture, uint64_t until);
void tl_heap_gaps_release(struct tl_heap_gaps *gaps);

/* The doubt as a name for JSON, and as a clause for people. */
const char *tl_heap_doubt_name(enum tl_heap_doubt doubt);
const char *tl_heap_doubt_text(enum tl_heap_doubt doubt);

#endif
