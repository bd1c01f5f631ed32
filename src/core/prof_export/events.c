#include "core/prof_export/events.h"

#include "core/format/tick/event_chunk.h"

enum { MOST_HELD_BYTES = 16 << 20 };

void tl_easy_events_init(struct tl_easy_events *events, const struct tl_capture *capture,
                         const struct tl_selection *selection) {
    *events = (struct tl_easy_events){.capture = capture, .selection = *selection};
    events->selection.progress = NULL;
    TL_EACH (thread, &tl_capture_catalog(capture)->threads)
        TL_PUSH(&events->extents, (struct tl_easy_extent){.thread = thread->id});
    TL_PUSH(&events->extents, (struct tl_easy_extent){0});
}

void tl_easy_events_release(struct tl_easy_events *events) {
    if (events->walk) tl_event_walk_free(events->walk);
    TL_EACH (extent, &events->extents) tl_buffer_release(&extent->held);
    TL_RELEASE(&events->extents);
    tl_buffer_release(&events->scratch);
}

static struct tl_easy_extent *extent_of(const struct tl_easy_events *events, uint32_t id) {
    if (!id) return &TL_LAST(&events->extents);
    const struct tl_thread_record *thread = tl_capture_thread(events->capture, id);
    if (thread->id != id) return NULL;
    return &events->extents.items[thread - tl_capture_catalog(events->capture)->threads.items];
}

bool tl_easy_events_note(struct tl_easy_events *events, const struct tl_event *event) {
    struct tl_easy_extent *extent = extent_of(events, event->thread);
    if (!extent) return false;
    extent->first = extent->kinds ? TL_MIN(extent->first, event->time) : event->time;
    extent->last = TL_MAX(extent->last, event->time);
    extent->kinds |= TL_EVENT_BIT(event->kind);
    events->scratch.size = 0;
    tl_put_lone_event(&events->scratch, event);
    extent->bytes += events->scratch.size;
    return true;
}

static struct tl_event_walk *walk_over(const struct tl_easy_events *events,
                                       const struct tl_easy_extent *extent, uint32_t kinds) {
    struct tl_selection selection = events->selection;
    selection.since = TL_MAX(selection.since, extent->first);
    if (extent->last < selection.until) selection.until = extent->last + 1;
    return tl_event_walk_new(events->capture, &selection, kinds & extent->kinds);
}

/* Holds the events of `first`, and of those after it that fit too. */
static void hold_from(const struct tl_easy_events *events, struct tl_easy_extent *first) {
    struct tl_easy_extent all = {.first = UINT64_MAX}, *end = first;
    for (; end <= &TL_LAST(&events->extents) && all.bytes + end->bytes <= MOST_HELD_BYTES; end++) {
        if (!end->kinds) continue;
        all.kinds |= end->kinds;
        all.first = TL_MIN(all.first, end->first);
        all.last = TL_MAX(all.last, end->last);
        all.bytes += end->bytes;
    }
    struct tl_event_walk *walk = walk_over(events, &all, all.kinds);
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        struct tl_easy_extent *extent = extent_of(events, event->thread);
        if (extent && extent >= first && extent < end) tl_put_lone_event(&extent->held, event);
    }
    tl_event_walk_free(walk);
}

void tl_easy_events_open(struct tl_easy_events *events, struct tl_easy_extent *extent, uint32_t kinds) {
    if (events->open && events->open != extent) tl_buffer_release(&events->open->held);
    if (events->walk) tl_event_walk_free(events->walk);
    events->open = extent;
    events->kinds = kinds;
    events->walk = extent->bytes > MOST_HELD_BYTES ? walk_over(events, extent, kinds) : NULL;
    if (!events->walk && extent->bytes && !extent->held.size) hold_from(events, extent);
    events->cursor = tl_cursor_over(extent->held.bytes, extent->held.size);
}

static const struct tl_event *next_of_any(struct tl_easy_events *events) {
    if (events->walk) return tl_event_walk_next(events->walk);
    if (!events->cursor.left) return NULL;
    tl_take_lone_event(&events->cursor, &events->event);
    return &events->event;
}

const struct tl_event *tl_easy_events_next(struct tl_easy_events *events) {
    for (const struct tl_event *event; (event = next_of_any(events));)
        if (event->thread == events->open->thread && TL_EVENT_BIT(event->kind) & events->kinds) return event;
    return NULL;
}
