/* Counts instant events by name. Times are ticks. */
#ifndef TL_READER_ANALYSIS_EVENTS_INSTANTS_H
#define TL_READER_ANALYSIS_EVENTS_INSTANTS_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

struct tl_instant_summary {
    uint32_t site; /* any one of the sites with this name */
    uint64_t count, first, last;
};

struct tl_instant_stats {
    TL_ARRAY(struct tl_instant_summary) instants; /* by their first time */
};

/* Release with TL_RELEASE. */
struct tl_instant_stats tl_instant_stats_of(const struct tl_capture *capture,
                                            const struct tl_selection *selection);

#endif
