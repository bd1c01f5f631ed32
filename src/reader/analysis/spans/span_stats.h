/* Each site's calls and times. docs/report.md says what they mean. */
#ifndef TL_READER_ANALYSIS_SPANS_SPAN_STATS_H
#define TL_READER_ANALYSIS_SPANS_SPAN_STATS_H

#include "core/base/histogram.h"
#include "core/capture/capture.h"
#include "core/capture/selection.h"

struct tl_site_stats {
    uint32_t site;
    uint64_t calls, unfinished;
    uint64_t total_ns, self_ns;
    uint64_t unfinished_ns; /* the part of the total that is only a lower bound */
    bool partial;           /* events were lost, its hook was switched off, or the capture is not whole */

    /* These cover the finished spans only, and are 0 if there are none. */
    struct tl_histogram durations; /* in ticks */
    uint64_t p50_ns, p99_ns, max_ns;
    uint64_t max_start_ns;
    uint32_t max_thread;
    bool max_paused; /* the profiler held that call up */
};

struct tl_span_stats {
    TL_ARRAY(struct tl_site_stats) sites; /* the sites that ran, in no order */
    uint64_t calls, self_ns;              /* summed over all sites */
    uint64_t paused_ns;                   /* how long the profiler held threads up */
};

/* Covers the spans and marks that start in the selection. For a flight recording, selecting everything gives
 * the figures of its whole run. */
struct tl_span_stats tl_span_stats_of(const struct tl_capture *capture, const struct tl_selection *selection);
void tl_span_stats_release(struct tl_span_stats *stats);

/* A percentile of the durations, capped at their exact maximum, which a bucket's middle could exceed. */
uint64_t tl_percentile(const struct tl_histogram *durations, unsigned percent, uint64_t max);

#endif
