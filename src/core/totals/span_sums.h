/* Each site's figures, added up over chunks. Memory grows only with the number of sites. Times are ticks. */
#ifndef TL_CORE_TOTALS_SPAN_SUMS_H
#define TL_CORE_TOTALS_SPAN_SUMS_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/tick/events.h"
#include "core/format/tick/span_tally.h"

struct tl_site_sum {
    uint32_t site, max_thread;
    struct tl_span_figures figures;
    struct tl_histogram durations;
};

/* All zeros is an empty one. */
struct tl_span_sums {
    TL_ARRAY(struct tl_site_sum) rows;
    uint64_t paused;
    const struct tl_capture *capture; /* if set, only a limited number of sites that it lacks get rows */
    size_t unknown_sites;
    struct tl_map places; /* from a site's id to 1 more than its row */
    TL_ARRAY(size_t) row_of_number;
};

/* Adds the figures to the site's row and returns the row, which is valid until another is made. */
struct tl_site_sum *tl_span_sums_add(struct tl_span_sums *sums, uint32_t site,
                                     const struct tl_span_figures *figures, uint32_t thread);
/* Adds a tally's figures and durations, but not its pieces. */
void tl_span_sums_add_sites(struct tl_span_sums *sums, const struct tl_span_tally *tally, uint32_t thread);
/* These two count only what starts in the selection's range. `site` is an id. */
void tl_span_sums_add_piece(struct tl_span_sums *sums, const struct tl_selection *selection, uint32_t site,
                            const struct tl_span_piece *piece, uint32_t thread);
void tl_span_sums_add_mark(struct tl_span_sums *sums, const struct tl_selection *selection,
                           const struct tl_event *mark);
void tl_span_sums_release(struct tl_span_sums *sums);

#endif
