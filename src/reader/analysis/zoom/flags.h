/* Flags single calls in rows that are otherwise finished. A thread's slow calls come in their order. */
#ifndef TL_READER_ANALYSIS_ZOOM_FLAGS_H
#define TL_READER_ANALYSIS_ZOOM_FLAGS_H

#include "reader/analysis/zoom/slow_calls.h"

/* NULL if that row has no box there. */
struct tl_box *tl_box_holding(struct tl_box_rows *rows, size_t depth, const struct tl_placed_call *call);

/* The box that holds it takes its site and its place. One that holds two slow spans is split. */
void tl_flag_slow_span(struct tl_box_rows *rows, const struct tl_slow_call *slow);
void tl_flag_slow_mark(struct tl_box_rows *rows, const struct tl_slow_call *slow);
/* For one whose own row is left out. Where several overlap, the longest names the box. */
void tl_add_deep_slow_span(struct tl_box_rows *rows, size_t depth, const struct tl_slow_call *slow,
                           uint32_t flags);

#endif
