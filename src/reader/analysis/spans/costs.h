/* Sums up what hooked calls cost by the meters of `record --meter`. */
#ifndef TL_READER_ANALYSIS_SPANS_COSTS_H
#define TL_READER_ANALYSIS_SPANS_COSTS_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/tick/meters.h"

struct tl_site_cost {
    uint32_t site;
    uint64_t calls, unfinished;
    uint64_t total; /* with recursive calls counted once, and unfinished ones as far as they were seen */
    /* The costliest finished call; of equal ones, the first. */
    uint64_t max, max_start;
    uint32_t max_thread;
};

typedef TL_ARRAY(struct tl_site_cost) tl_site_costs;

struct tl_cost_stats {
    tl_site_costs meters[TL_SPAN_METERS];
    bool any;
};

struct tl_cost_stats tl_cost_stats_of(const struct tl_capture *capture, const struct tl_selection *selection);
void tl_cost_stats_release(struct tl_cost_stats *stats);

#endif
