/* Each site's share of the allocations, collector pauses and IO. */
#ifndef TL_READER_ANALYSIS_COMBINED_SPAN_SHARES_H
#define TL_READER_ANALYSIS_COMBINED_SPAN_SHARES_H

#include "core/base/map.h"
#include "reader/analysis/combined/activity.h"

struct tl_span_share {
    struct tl_activity total; /* a recursive call counts once */
    struct tl_activity self;  /* while it was the innermost span */
};

struct tl_span_shares {
    unsigned kinds; /* see tl_activity_kinds */
    TL_ARRAY(struct tl_span_share) shares;
    struct tl_map places; /* from a site's id to 1 more than its index */
};

/* Covers the spans that start in the selection, to their ends. Holds `window_size` events at a time. */
struct tl_span_shares tl_span_shares_of(const struct tl_capture *capture,
                                        const struct tl_selection *selection, size_t window_size);
/* Never NULL. */
const struct tl_span_share *tl_span_share(const struct tl_span_shares *shares, uint32_t site);
void tl_span_shares_release(struct tl_span_shares *shares);

#endif
