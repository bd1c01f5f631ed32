/* What garbage collectors did, in the processes of the selected threads. Times are ticks. */
#ifndef TL_READER_ANALYSIS_MEMORY_COLLECTIONS_H
#define TL_READER_ANALYSIS_MEMORY_COLLECTIONS_H

#include "core/base/histogram.h"
#include "reader/analysis/memory/pauses.h"

/* Older generations count as the last. */
enum { TL_GENERATIONS = 16, TL_LONGEST_PAUSES = 5, TL_HEAP_STEPS = 40 };

struct tl_collector_work {
    uint64_t collections;
    struct tl_histogram pauses; /* their durations */
    uint64_t paused;            /* time within two pauses of one process counts once */
    uint64_t p50, p99;
    struct tl_pause longest[TL_LONGEST_PAUSES]; /* the longest first */
    size_t longest_count;
};

struct tl_heap_reading {
    uint64_t time;
    struct tl_heap_size_event size; /* 0 where the runtime does not say */
};

struct tl_heap_history {
    uint32_t process;
    uint64_t count;
    struct tl_heap_reading last;
    struct tl_heap_size_event peak;
    /* The range in equal steps: the greatest figures read in each, or all zeros. */
    struct tl_heap_reading steps[TL_HEAP_STEPS];
};

struct tl_collection_stats {
    struct tl_collector_work all, generations[TL_GENERATIONS];
    TL_ARRAY(struct tl_heap_history) heaps; /* one for each process, in the order of their first readings */
};

struct tl_collection_stats *tl_collection_stats_new(const struct tl_capture *capture,
                                                    const struct tl_selection *selection);
void tl_collection_stats_free(struct tl_collection_stats *stats);

#endif
