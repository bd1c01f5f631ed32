/* Tracks for one range, reduced to a width. Takes a bounded time, however long the capture is. */
#ifndef TL_READER_ANALYSIS_TRACKS_EXCERPT_H
#define TL_READER_ANALYSIS_TRACKS_EXCERPT_H

#include "reader/analysis/tracks/overview.h"

struct tl_excerpted_track {
    const struct tl_track *track;
    struct tl_cells cells; /* at most two for each column, plus those next to the range */
};

struct tl_excerpt {
    TL_ARRAY(struct tl_excerpted_track) tracks;
};

/* Fills in the cells of the tracks, each of which is listed once. They are wider than a column where the
 * overview has no finer ones and the events cannot be read again, or are too many. */
void tl_excerpt_fill(struct tl_excerpt *excerpt, const struct tl_capture *capture,
                     const struct tl_overview *overview, uint64_t since, uint64_t until, size_t columns);
void tl_excerpt_release(struct tl_excerpt *excerpt);

#endif
