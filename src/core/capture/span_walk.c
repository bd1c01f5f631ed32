#include "core/capture/span_walk.h"

#include "core/capture/span_reader.h"

struct walk {
    const struct tl_selection *selection;
    struct tl_span_visitor *visitor;
    TL_ARRAY(struct tl_walked_span) stack;
    uint32_t thread;
    uint64_t now;
    /* For an overlapping selection, where the thread is: spans are visited only while INSIDE. */
    enum { BEFORE, INSIDE, AFTER } place;
};

static bool selects(const struct walk *walk, uint64_t start) {
    return walk->selection->overlapping ? walk->place == INSIDE : tl_selects_time(walk->selection, start);
}

static void visit_entry(struct walk *walk, struct tl_walked_span *span) {
    span->selected = selects(walk, span->start);
    if (span->selected && walk->visitor->enter) walk->visitor->enter(walk->visitor->context, span);
}

static void push(struct walk *walk, uint64_t id, uint32_t site, uint64_t start, bool resumed) {
    uint32_t depth = (uint32_t)walk->stack.count;
    TL_PUSH(&walk->stack,
            (struct tl_walked_span){site, walk->thread, depth, resumed, .id = tl_span_id(id, site, start),
                                    .start = start, .entered = walk->now});
    visit_entry(walk, &TL_LAST(&walk->stack));
}

static void visit_exit(struct walk *walk, struct tl_walked_span *span, enum tl_span_ending ending) {
    span->ending = ending;
    span->end = walk->now;
    if (span->selected && walk->visitor->leave) walk->visitor->leave(walk->visitor->context, span);
    span->selected = false;
}

static void pop(struct walk *walk, enum tl_span_ending ending) {
    if (walk->stack.count) visit_exit(walk, &walk->stack.items[--walk->stack.count], ending);
}

static void pass_time(struct walk *walk, uint64_t time, bool is_self) {
    if (is_self && walk->stack.count) TL_LAST(&walk->stack).self += time - walk->now;
    walk->now = time;
}

static void cross_range_edges(struct walk *walk, uint64_t time, bool is_self) {
    const struct tl_selection *selection = walk->selection;
    if (walk->place == BEFORE && time >= selection->since) {
        walk->now = TL_MAX(walk->now, selection->since);
        walk->place = walk->now < selection->until ? INSIDE : AFTER;
        TL_EACH (span, &walk->stack) {
            span->resumed = true;
            span->entered = walk->now;
            span->self = 0;
            visit_entry(walk, span);
        }
    }
    if (walk->place == INSIDE && time >= selection->until) {
        pass_time(walk, selection->until, is_self);
        for (size_t depth = walk->stack.count; depth; depth--)
            visit_exit(walk, &walk->stack.items[depth - 1], TL_SPAN_CLIPPED);
        walk->place = AFTER;
    }
}

static void advance(struct walk *walk, uint64_t time, bool is_self) {
    if (walk->selection->overlapping) cross_range_edges(walk, time, is_self);
    pass_time(walk, time, is_self);
}

static void settle(struct walk *walk, uint64_t id, uint32_t site, const struct tl_span_event *event) {
    uint64_t start = event->span.start;
    if (!walk->visitor->settle || !selects(walk, start)) return;
    struct tl_walked_span span = {site, walk->thread, .resumed = true, .selected = true, .start = start};
    span.id = tl_span_id(id, site, start);
    span.ending = event->op == TL_OP_SETTLE ? TL_SPAN_FINISHED : TL_SPAN_UNFINISHED;
    span.entered = span.end = start + event->duration;
    walk->visitor->settle(walk->visitor->context, &span);
}

static void hold_up(struct walk *walk, const struct tl_span_event *event) {
    const struct tl_selection *selection = walk->selection;
    uint64_t end = event->time + event->duration;
    bool in_selected_span = walk->stack.count && walk->stack.items[0].selected;
    bool overlaps = end > selection->since && event->time < selection->until;
    if (walk->visitor->pause && (overlaps || in_selected_span))
        walk->visitor->pause(walk->visitor->context, walk->thread, event->reason, event->time, end);
    advance(walk, end, false);
}

static void take_event(struct walk *walk, struct tl_span_decoder *decoder,
                       const struct tl_span_event *event) {
    const uint32_t *sites = decoder->sites.items;
    advance(walk, event->time, true);
    switch (event->op) {
    case TL_OP_BEGIN:
        push(walk, tl_span_decoder_id(decoder), sites[event->span.site], event->time, false);
        break;
    case TL_OP_END: pop(walk, TL_SPAN_FINISHED); break;
    case TL_OP_ABANDON: pop(walk, TL_SPAN_UNFINISHED); break;
    case TL_OP_PARK: pop(walk, TL_SPAN_PARKED); break;
    case TL_OP_RESUME:
        push(walk, tl_span_decoder_id(decoder), sites[event->span.site], event->span.start, true);
        break;
    case TL_OP_SETTLE:
    case TL_OP_SETTLE_UNFINISHED:
        settle(walk, tl_span_decoder_id(decoder), sites[event->span.site], event);
        break;
    case TL_OP_PAUSE: hold_up(walk, event); break;
    case TL_OP_REPEAT:
        if (walk->visitor->repeat && selects(walk, event->time))
            walk->visitor->repeat(walk->visitor->context, sites[event->span.site],
                                  walk->stack.count ? &TL_LAST(&walk->stack) : NULL);
        break;
    }
}

/* Ends the open spans that the reader's chunk does not continue. There are none unless a chunk is missing. */
static void drop_broken_spans(struct walk *walk, const struct tl_span_reader *reader) {
    size_t kept = 0;
    TL_EACH (span, &walk->stack) {
        if (!tl_span_reader_continues(reader, walk->thread, kept, span->site, span->start)) break;
        kept++;
    }
    while (walk->stack.count > kept) pop(walk, TL_SPAN_UNFINISHED);
}

static void walk_chunk(struct walk *walk, struct tl_span_reader *reader) {
    struct tl_span_decoder *decoder = &reader->decoder;
    drop_broken_spans(walk, reader);
    if (!walk->stack.count) {
        walk->thread = reader->chunk->entry.thread;
        walk->place = BEFORE;
        walk->now = decoder->first;
    }
    advance(walk, TL_MAX(decoder->first, walk->now), false);
    walk->now = decoder->first;
    while (walk->stack.count < decoder->open.count) {
        const struct tl_span *span = &decoder->open.items[walk->stack.count];
        push(walk, decoder->open_ids.items[walk->stack.count], decoder->sites.items[span->site], span->start,
             true);
    }
    tl_span_decoder_rewind(decoder);
    for (struct tl_span_event event = {0}; walk->place != AFTER && tl_span_decoder_next(decoder, &event);)
        take_event(walk, decoder, &event);
}

void tl_capture_walk_spans(const struct tl_capture *capture, const struct tl_selection *selection,
                           struct tl_span_visitor *visitor) {
    struct walk walk = {.selection = selection, .visitor = visitor};
    struct tl_span_reader reader;
    tl_span_reader_init(&reader, capture, selection);
    while (!visitor->stop && tl_span_reader_next(&reader)) walk_chunk(&walk, &reader);
    if (!visitor->stop) drop_broken_spans(&walk, &reader);
    tl_span_reader_release(&reader);
    TL_RELEASE(&walk.stack);
}
