/* What was allocated, mapped and freed. Blocks belong to the thread that allocated them. Counts and leaks are
 * of those allocated in the range, while sizes include the earlier ones. Times are ticks. */
#ifndef TL_READER_ANALYSIS_MEMORY_HEAP_USE_H
#define TL_READER_ANALYSIS_MEMORY_HEAP_USE_H

#include "reader/analysis/memory/collections.h"
#include "reader/analysis/memory/heap_gaps.h"
#include "reader/analysis/stacks/stack_weights.h"

enum tl_memory_kind { TL_MEMORY_NATIVE, TL_MEMORY_MAPPED, TL_MEMORY_MANAGED, TL_MEMORY_KINDS };

/* Amounts are bytes. */
struct tl_heap_figures {
    struct tl_weight allocated;
    struct tl_weight leaked;  /* not freed by the end of the range; mappings have just an amount */
    struct tl_weight unknown; /* no free was recorded, but there may have been one */
    struct tl_weight in_use;  /* `leaked`, and what of `unknown` was live when its process was last seen */
    uint64_t temporary;       /* freed before the thread allocated anything else */
    uint64_t at_peak;         /* the bytes that were live at the heap's peak */
};

/* The figures of one stack or managed type in one process. */
struct tl_heap_tally {
    enum tl_memory_kind kind;
    uint32_t process, stack, type;
    struct tl_heap_figures figures;
    uint64_t live, peaks_seen;
    uint32_t account; /* the index of its account during the replay */
    bool is_listed;
};

/* The size of one kind of memory in one process. */
struct tl_heap_level {
    uint32_t process;
    uint64_t live, peak, peak_time, peak_count;
    uint64_t steps[TL_HEAP_STEPS]; /* the range in equal steps: the peak in each, until the last event */
    size_t step;
};

struct tl_heap_use {
    TL_ARRAY(struct tl_heap_tally) tallies;
    struct tl_heap_figures sums[TL_MEMORY_KINDS];
    struct tl_heap_level largest[TL_MEMORY_MANAGED]; /* of the process with the highest peak */
    uint64_t step_ticks;
    uint64_t unknown_frees;
    uint32_t doubts; /* a bit for each enum tl_heap_doubt that has made a block unknown */
    bool is_partial; /* events are missing, so sizes are only of the blocks that are known to be live */
};

/* Release `tallies` with TL_RELEASE. */
struct tl_heap_use tl_heap_use_of(const struct tl_capture *capture, const struct tl_selection *selection);

typedef TL_ARRAY(struct tl_heap_use) tl_heap_uses;
/* A tl_heap_use for each selected thread, from one pass over the capture. The first is for events of no
 * thread, and the rest follow the catalog. Release the array too. */
tl_heap_uses tl_heap_use_by_thread(const struct tl_capture *capture, const struct tl_selection *selection);

void tl_heap_figures_add(struct tl_heap_figures *sum, const struct tl_heap_figures *more);

typedef void tl_heap_size_visitor(void *context, uint32_t process, uint64_t time, uint64_t bytes);
/* Visits the live native bytes of a process after each change. */
void tl_walk_heap_sizes(const struct tl_capture *capture, tl_heap_size_visitor *visit, void *context);

#endif
