/* Each series of frames, added up. A series is the marks of one name on one thread. Times are ticks. */
#ifndef TL_CORE_TOTALS_FRAME_SUMS_H
#define TL_CORE_TOTALS_FRAME_SUMS_H

#include "core/base/array.h"
#include "core/base/histogram.h"

#include <stdbool.h>

struct tl_frame {
    uint32_t series;       /* dense, from 0, within one walk */
    uint32_t site, thread; /* the site is one of those with the series' name */
    uint64_t start, duration;
};

/* Whether the NAME of `record --frame` means a site of this name. */
bool tl_is_frame_name(const char *pattern, const char *name);

enum { TL_SLOWEST_FRAMES = 5 };

struct tl_frame_series {
    uint32_t site, thread;
    uint64_t total, p50, p99;
    struct tl_histogram durations;              /* its count is the number of frames */
    struct tl_frame slowest[TL_SLOWEST_FRAMES]; /* the slowest first */
    size_t slowest_count;
};

struct tl_frame_stats {
    TL_ARRAY(struct tl_frame_series) series; /* those with a frame, by falling total */
};

/* Adds a frame to the series that the caller has numbered. Percentiles are not updated. */
void tl_frame_stats_add(struct tl_frame_stats *stats, const struct tl_frame *frame);
void tl_frame_stats_release(struct tl_frame_stats *stats);

#endif
