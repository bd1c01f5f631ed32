/* Spans as a timeline draws them: a row for each depth, in which a box is one span or several narrow
 * neighbours merged. Times are ticks. */
#ifndef TL_CORE_FORMAT_TICK_SPAN_BOXES_H
#define TL_CORE_FORMAT_TICK_SPAN_BOXES_H

#include "core/base/array.h"

#include <stdbool.h>
#include <stdint.h>

enum { TL_MOST_ROWS = 64 };

/* viewer/src/api/spans.ts says what they mean. */
enum { TL_BOX_UNFINISHED = 1, TL_BOX_SLOW = 2, TL_BOX_MATCHES = 4, TL_BOX_ROUGH = 8 };

struct tl_box {
    uint64_t start, end, count;
    uint64_t longest_start, longest_duration; /* of the span that gives the box its site */
    uint32_t site, flags;
};

/* In the order of time, and disjoint. */
typedef TL_ARRAY(struct tl_box) tl_box_row;

/* All zeros is an empty one. */
struct tl_box_rows {
    TL_ARRAY(tl_box_row) rows;
    uint64_t grain; /* the resolution: a span at least this long keeps a box of its own */
    size_t boxes;
    bool deeper; /* some spans were left out, for lack of rows */
};

static inline struct tl_box tl_box_of(uint32_t site, uint64_t start, uint64_t end, uint32_t flags) {
    return (struct tl_box){start, end, 1, start, end - start, site, flags};
}

/* Merges `later` into `box`, which takes the site of a slow span, or else of the longest. */
void tl_box_merge(struct tl_box *box, const struct tl_box *later);

/* Appends the box to the row at `depth`, cutting off any part that overlaps the box before. */
void tl_box_rows_add(struct tl_box_rows *rows, size_t depth, struct tl_box box);
/* Raises the grain, and merges the boxes that are then too narrow. */
void tl_box_rows_coarsen(struct tl_box_rows *rows, uint64_t grain);
/* Leaves the first `count` rows. */
void tl_box_rows_trim(struct tl_box_rows *rows, size_t count);
void tl_box_rows_release(struct tl_box_rows *rows);

#endif
