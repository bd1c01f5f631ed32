/* The public reader, and its cursors, which merge spans and events by time. */
#include "core/capture/event_walk.h"
#include "reader/import/syscap/source_facts.h"
#include "reader/library/view.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_HELD_SPANS = 1 << 20, MAX_GROUP = 1 << 16 };

struct tickline_reader {
    struct tl_public_object object;
    const char *path; /* while it is being opened */
    struct tl_capture *capture;
    atomic_bool has_failed_cursor;
};

struct tickline_cursor {
    struct tl_public_object object;
    tickline_reader *reader;
    tickline_cursor_opts opts;
    struct tl_view view;
    tickline_record_kind untimed_kind;
    size_t untimed_index;

    /* The next event and the next span, or NULL. Each is fetched late, since the record that was shown last
     * borrows from it. */
    const struct tl_event *event;
    const struct tl_ordered_span *span;
    bool needs_event, needs_span;
    struct tl_event_walk *events;
    struct tl_span_order *spans;
};

static int open_capture(void *context) {
    tickline_reader *reader = context;
    return tl_capture_open(reader->path, &reader->capture, tl_public_error());
}

int tickline_reader_open(const char *path, const tickline_reader_opts *opts, tickline_reader **reader) {
    if (reader) *reader = NULL;
    if (!path || !reader) return TL_REFUSE(EINVAL, "tickline_reader_open was given NULL");
    tickline_reader_opts ours;
    int status = tl_take_sized(&ours, sizeof ours, opts, "tickline_reader_opts");
    if (status) return status;
    if (ours.flags)
        return TL_REFUSE(EINVAL, "tickline_reader_opts has flags that this library does not know");
    tickline_reader *opened = calloc(1, sizeof *opened);
    if (opened) opened->path = path;
    status = tl_public_attempt((struct tl_public_object *)opened, open_capture, opened);
    if (status)
        tickline_reader_close(opened);
    else
        *reader = opened;
    return status;
}

void tickline_reader_close(tickline_reader *reader) {
    if (reader) tl_pool_release(&reader->object.pool);
    free(reader);
}

uint64_t tickline_reader_duration_ns(const tickline_reader *reader) {
    return tl_capture_ns(reader->capture, tl_capture_length(reader->capture));
}

uint64_t tickline_reader_start_unix_ns(const tickline_reader *reader) {
    return tl_capture_header(reader->capture)->start_unix_ns;
}

uint64_t tickline_reader_start_monotonic_ns(const tickline_reader *reader) {
    return tl_capture_header(reader->capture)->start_monotonic_ns;
}

bool tickline_reader_is_big_endian(const tickline_reader *reader) {
    return tl_source_is_big_endian(reader->capture);
}

bool tickline_reader_is_complete(const tickline_reader *reader) {
    return tl_capture_is_complete(reader->capture) && !reader->has_failed_cursor;
}

/* A .syscap's counter sets and JIT maps are shown from its own frames, and not from the events made of them.
 */
static uint32_t event_kinds(const struct tl_capture *capture, uint64_t wanted) {
    uint32_t kinds = 0;
    for (enum tl_event_kind kind = 0; kind < TL_EVENT_KINDS; kind++)
        if (tl_view_kind(kind) && (wanted & TICKLINE_RECORD_BIT(tl_view_kind(kind))))
            kinds |= TL_EVENT_BIT(kind);
    if (!tl_source_is_syscap(capture)) return kinds;
    uint32_t derived = TL_EVENT_BIT(TL_EVENT_COUNTER) | TL_EVENT_BIT(TL_EVENT_JIT_NAME);
    if ((kinds & derived) || (wanted & TL_SYSCAP_ONLY_RECORDS)) kinds |= TL_EVENT_BIT(TL_EVENT_SOURCE_FRAME);
    return kinds & ~derived;
}

static int start_walks(void *context) {
    tickline_cursor *cursor = context;
    const tickline_cursor_opts *opts = &cursor->opts;
    const struct tl_capture *capture = cursor->view.capture = cursor->reader->capture;
    struct tl_selection range = {.since = tl_capture_ticks(capture, opts->since_ns),
                                 .until =
                                     opts->until_ns ? tl_capture_ticks(capture, opts->until_ns) : UINT64_MAX};
    cursor->untimed_kind = TICKLINE_RECORD_METADATA;
    cursor->events = tl_event_walk_new(capture, &range, event_kinds(capture, opts->kinds));
    cursor->spans = tl_span_order_new(capture, &range, MAX_HELD_SPANS);
    cursor->needs_event = true;
    cursor->needs_span = opts->kinds & TICKLINE_RECORD_BIT(TICKLINE_RECORD_SPAN);
    return 0;
}

int tickline_cursor_open(const tickline_reader *reader, const tickline_cursor_opts *opts,
                         tickline_cursor **out) {
    if (out) *out = NULL;
    if (!reader || !out) return TL_REFUSE(EINVAL, "tickline_cursor_open was given NULL");
    tickline_cursor_opts ours;
    int status = tl_take_sized(&ours, sizeof ours, opts, "tickline_cursor_opts");
    if (status) return status;
    if (ours.until_ns && ours.until_ns < ours.since_ns)
        return TL_REFUSE(EINVAL, "since_ns lies after until_ns");
    if (!ours.kinds) ours.kinds = UINT64_MAX;
    tickline_cursor *cursor = calloc(1, sizeof *cursor);
    if (cursor) *cursor = (tickline_cursor){.reader = (tickline_reader *)reader, .opts = ours};
    status = tl_public_attempt((struct tl_public_object *)cursor, start_walks, cursor);
    if (status)
        tickline_cursor_close(cursor);
    else
        *out = cursor;
    return status;
}

void tickline_cursor_close(tickline_cursor *cursor) {
    if (cursor) tl_pool_release(&cursor->object.pool);
    free(cursor);
}

static bool show_untimed(tickline_cursor *cursor) {
    for (; cursor->untimed_kind < TICKLINE_RECORD_SPAN; cursor->untimed_kind++, cursor->untimed_index = 0)
        if (tl_view_untimed(&cursor->view, cursor->untimed_kind, cursor->untimed_index++)) return true;
    return false;
}

/* Adds the events that follow, as long as they have the kind, time and owner of the one that is shown. */
static void complete_group(tickline_cursor *cursor) {
    struct tl_event first = *cursor->event;
    for (size_t count = 1; (cursor->event = tl_event_walk_next(cursor->events)) && count < MAX_GROUP;
         count++) {
        const struct tl_event *next = cursor->event;
        if (next->kind != first.kind || next->time != first.time || next->process != first.process ||
            next->thread != first.thread)
            break;
        tl_view_extend(&cursor->view, next);
    }
    cursor->needs_event = false;
}

static bool show_timed(tickline_cursor *cursor) {
    for (;;) {
        if (cursor->needs_event) cursor->event = tl_event_walk_next(cursor->events);
        if (cursor->needs_span) cursor->span = tl_span_order_next(cursor->spans);
        const struct tl_event *event = cursor->event;
        cursor->needs_span = cursor->span && (!event || cursor->span->start <= event->time);
        cursor->needs_event = event && !cursor->needs_span;
        if (cursor->needs_span) tl_view_span(&cursor->view, cursor->span);
        if (!event || cursor->needs_span) return cursor->needs_span;
        if (!tl_view_event(&cursor->view, event)) continue;
        if (event->kind == TL_EVENT_COUNTER || event->kind == TL_EVENT_JIT_NAME) complete_group(cursor);
        return true;
    }
}

static bool is_wanted(const tickline_cursor_opts *opts, const tickline_record *record) {
    if (record->kind == TICKLINE_RECORD_METADATA && tl_is_internal_key(record->metadata.key)) return false;
    return (opts->kinds & TICKLINE_RECORD_BIT(record->kind)) &&
           (!opts->pid || !record->pid || record->pid == opts->pid) &&
           (!opts->tid || !record->tid || record->tid == opts->tid);
}

static int show_next(void *context) {
    tickline_cursor *cursor = context;
    while (show_untimed(cursor) || show_timed(cursor))
        if (is_wanted(&cursor->opts, &cursor->view.record)) return 1;
    return 0;
}

const tickline_record *tickline_cursor_next(tickline_cursor *cursor) {
    int result = tl_public_attempt(&cursor->object, show_next, cursor);
    if (result < 0) cursor->reader->has_failed_cursor = true;
    return result > 0 ? &cursor->view.record : NULL;
}
