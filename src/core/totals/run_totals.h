/* core/totals adds up the figures of spans and frames, for the flight recorder as it runs and for readers of
 * a capture. It runs on its caller's thread and takes no locks.
 *
 * This header has a flight recording's totals for its whole run, and which parts of the run it kept. Times
 * are ticks. */
#ifndef TL_CORE_TOTALS_RUN_TOTALS_H
#define TL_CORE_TOTALS_RUN_TOTALS_H

#include "core/totals/frame_sums.h"
#include "core/totals/span_sums.h"

struct tl_time_range {
    uint64_t since, until; /* `until` is left out */
};

/* The ranges are in order, and disjoint. */
struct tl_time_ranges {
    struct tl_time_range *items;
    size_t count, capacity;
};

/* The first range that holds any tick from `first` to `last`, or NULL. */
const struct tl_time_range *tl_time_ranges_find(const struct tl_time_ranges *ranges, uint64_t first,
                                                uint64_t last);

struct tl_trigger_count {
    const char *text;
    uint64_t fired, kept;
};

struct tl_run_totals {
    struct tl_time_ranges kept;
    TL_ARRAY(struct tl_trigger_count) triggers;
    struct tl_span_sums spans;
    struct tl_frame_stats frames; /* without percentiles, in no order */
    struct tl_buffer storage[2];
};

/* Appends the uncompressed bytes of a totals chunk. `more_spans` count as part of the totals. */
void tl_put_run_totals(struct tl_buffer *out, const struct tl_run_totals *totals,
                       const struct tl_span_sums *more_spans);
/* False, with nothing to release, if the capture is no flight recording or its totals are damaged. */
bool tl_run_totals_read(const struct tl_capture *capture, struct tl_run_totals *totals);
void tl_run_totals_release(struct tl_run_totals *totals);

#endif
