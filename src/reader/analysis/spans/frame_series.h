/* Turns frame marks into frames. A series is the marks of one name on one thread. Times are ticks. */
#ifndef TL_READER_ANALYSIS_SPANS_FRAME_SERIES_H
#define TL_READER_ANALYSIS_SPANS_FRAME_SERIES_H

#include "core/base/key.h"
#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "core/format/tick/events.h"
#include "core/totals/frame_sums.h"

/* A key that all marks of one series share. */
struct tl_key tl_frame_series_key(const struct tl_capture *capture, const struct tl_event *mark);

/* Visits the selected frames, those of each series in order. A mark with a duration is a frame; any other
 * ends one and begins the next. Two marks with lost events between them make no frame. The outermost finished
 * calls that `record --frame` has named are frames too. */
void tl_walk_frames(const struct tl_capture *capture, const struct tl_selection *selection,
                    void (*visit)(void *context, const struct tl_frame *frame), void *context);

/* For a flight recording, selecting everything gives the figures of its whole run. */
struct tl_frame_stats tl_frame_stats_of(const struct tl_capture *capture,
                                        const struct tl_selection *selection);

#endif
