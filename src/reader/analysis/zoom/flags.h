/* Flags slow calls in rows of boxes that are otherwise complete. A thread's slow calls must come in time
 * order. */
#ifndef TL_READER_ANALYSIS_ZOOM_FLAGS_H
#define TL_READER_ANALYSIS_ZOOM_FLAGS_H

#include "reader/analysis/zoom/slow_calls.h"

/* The box that holds the call, or NULL if that row has none there. */
struct tl_box *tl_box_holding(struct tl_box_rows *rows, size_t depth, const struct tl_placed_call *call);

/* The box that holds the span takes its site and times. A box that holds two slow spans is split. */
void tl_flag_slow_span(struct tl_box_rows *rows, const struct tl_slow_call *slow);
void tl_flag_slow_mark(struct tl_box_rows *rows, const struct tl_slow_call *slow);
/* Adds a slow span that lies too deep to have a row. Where several overlap, the longest names the box. */
void tl_add_deep_slow_span(struct tl_box_rows *rows, size_t depth, const struct tl_slow_call *slow,
                           uint32_t flags);

#endif
