#include "reader/library/span_order.h"

#include "core/capture/span_walk.h"

#include <stdlib.h>

struct tl_span_order {
    const struct tl_capture *capture;
    uint64_t until;
    struct tl_selection stretch; /* the range of time in which `spans` start */
    uint64_t next_length;
    TL_ARRAY(struct tl_ordered_span) spans;
    size_t limit, taken;
    uint32_t sequence;
};

struct tl_span_order *tl_span_order_new(const struct tl_capture *capture,
                                        const struct tl_selection *selection, size_t limit) {
    struct tl_span_order *order = TL_NEW(struct tl_span_order);
    order->capture = capture;
    order->until = selection->until;
    order->stretch = *selection;
    order->stretch.overlapping = false;
    order->stretch.until = selection->since;
    order->next_length = UINT64_MAX;
    order->limit = limit;
    return order;
}

void tl_span_order_free(struct tl_span_order *order) {
    TL_RELEASE(&order->spans);
    tl_free(order);
}

/* The walk that is under way sees the new end, and skips what lies beyond it. */
static void shorten_stretch(struct tl_span_order *order) {
    struct tl_selection *stretch = &order->stretch;
    uint64_t latest = stretch->since;
    TL_EACH (span, &order->spans) latest = TL_MAX(latest, span->start);
    stretch->until = stretch->since + (latest - stretch->since) / 2 + 1;
    size_t kept = 0;
    TL_EACH (span, &order->spans)
        if (span->start < stretch->until) order->spans.items[kept++] = *span;
    order->spans.count = kept;
}

static void enter(void *context, struct tl_walked_span *span) {
    span->tag = ++((struct tl_span_order *)context)->sequence;
}

static void keep(void *context, const struct tl_walked_span *span) {
    struct tl_span_order *order = context;
    while (order->spans.count >= order->limit && order->stretch.until - order->stretch.since > 1)
        shorten_stretch(order);
    if (span->ending == TL_SPAN_PARKED || span->start >= order->stretch.until) return;
    TL_PUSH(&order->spans,
            (struct tl_ordered_span){span->start, span->end, span->site, span->thread, span->depth,
                                     span->ending == TL_SPAN_UNFINISHED, (uint32_t)span->tag});
}

static int by_start(const void *left, const void *right) {
    const struct tl_ordered_span *a = left;
    const struct tl_ordered_span *b = right;
    return a->start != b->start ? TL_COMPARE(a->start, b->start) : TL_COMPARE(a->sequence, b->sequence);
}

static void read_next_stretch(struct tl_span_order *order) {
    struct tl_selection *stretch = &order->stretch;
    stretch->since = stretch->until;
    stretch->until += TL_MIN(order->next_length, order->until - stretch->since);
    order->spans.count = order->taken = order->sequence = 0;
    struct tl_span_visitor visitor = {.context = order, .enter = enter, .leave = keep, .settle = keep};
    tl_capture_walk_spans(order->capture, stretch, &visitor);
    TL_SORT(&order->spans, by_start);
    order->next_length = stretch->until - stretch->since;
    if (order->spans.count <= order->limit / 3)
        order->next_length = TL_MIN(order->next_length, UINT64_MAX / 2) * 2;
}

const struct tl_ordered_span *tl_span_order_next(struct tl_span_order *order) {
    while (order->taken == order->spans.count) {
        uint64_t reached = order->stretch.until;
        if (reached >= order->until || reached > tl_capture_length(order->capture)) return NULL;
        read_next_stretch(order);
    }
    return &order->spans.items[order->taken++];
}
