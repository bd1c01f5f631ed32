/* Gives whole calls in the order of their starts, over all threads. Memory is bounded: it reads the capture
 * one range of time after another. Times are ticks. */
#ifndef TL_READER_LIBRARY_SPAN_ORDER_H
#define TL_READER_LIBRARY_SPAN_ORDER_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

/* A coroutine's span has the thread and the depth at which it ended. */
struct tl_ordered_span {
    uint64_t start, end;
    uint32_t site, thread;
    uint32_t depth : 31, unfinished : 1;
    uint32_t sequence; /* orders spans that start at the same tick */
};

struct tl_span_order;

/* Covers the spans that start in the selection, and borrows its threads. Holds at most `limit` spans at once,
 * unless more start at one tick. */
struct tl_span_order *tl_span_order_new(const struct tl_capture *capture,
                                        const struct tl_selection *selection, size_t limit);
/* NULL at the end. The span lasts until the next call. */
const struct tl_ordered_span *tl_span_order_next(struct tl_span_order *order);
void tl_span_order_free(struct tl_span_order *order);

#endif
