/* Turns frame marks into frames. A series is the marks of one name on one thread. Times are ticks. */
#ifndef TL_ANALYSIS_FRAMES_H
#define TL_ANALYSIS_FRAMES_H

#include "base/histogram.h"
#include "base/key.h"
#include "capture/capture.h"
#include "capture/selection.h"
#include "format/tick/events.h"

struct tl_frame {
    uint32_t series;       /* dense, from 0, within one walk */
    uint32_t site, thread; /* the site is one of those with the series' name */
    uint64_t start, duration;
};

/* A tl_map key that the marks of one series share. */
struct tl_key tl_frame_series_key(const struct tl_capture *capture, const struct tl_event *mark);

/* Whether the NAME of `record --frame` means a site of this name. */
bool tl_is_frame_name(const char *pattern, const char *name);

/* Visits the selected frames, those of each series in order. A mark with a duration is a frame; any other
 * ends one and begins the next. Two marks with lost events between them make no frame. The outermost finished
 * calls that `record --frame` has named are frames too. */
void tl_walk_frames(const struct tl_capture *capture, const struct tl_selection *selection,
                    void (*visit)(void *context, const struct tl_frame *frame), void *context);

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

/* For a series of its own counting, which gets no percentiles. */
void tl_frame_stats_add(struct tl_frame_stats *stats, const struct tl_frame *frame);
/* All of a flight recording is its whole run. */
struct tl_frame_stats tl_frame_stats_of(const struct tl_capture *capture,
                                        const struct tl_selection *selection);
void tl_frame_stats_release(struct tl_frame_stats *stats);

#endif
