#include "reader/analysis/why/surroundings.h"

#include "core/capture/event_walk.h"
#include "core/format/tick/span_id.h"

#include <string.h>

enum { MOST_OWN_VALUES = 16, SHORTEST_POLLED_CALL_NS = 8000000, LATEST_POLL_NS = 24000000 };
enum { LONGEST_BEGINNING_NS = 1000000000 };

static void keep(tl_call_values *values, const char *name, const struct tl_value_event *value) {
    struct tl_call_value *kept = NULL;
    size_t own = 0;
    TL_EACH (known, values) {
        own += !tl_is_argument_or_result(known);
        if (known->flags == value->flags && strcmp(known->name, name) == 0) kept = known;
    }
    if (!kept) {
        struct tl_call_value added = {.name = name, .flags = value->flags};
        if (own >= MOST_OWN_VALUES && !tl_is_argument_or_result(&added)) return;
        TL_PUSH(values, added);
        kept = &TL_LAST(values);
    }
    kept->type = value->type;
    kept->data.size = 0;
    if (value->data.size) tl_put(&kept->data, value->data.data, value->data.size);
}

static bool belongs_to(const struct tl_finished_call *call, const struct tl_event *event) {
    const struct tl_value_event *value = &event->value;
    if (value->span && call->id && !tl_value_is_placed(value)) return value->span == call->id;
    /* A function that `record --frame` names has a different site from its frames. */
    bool is_owner = !call->is_nested || value->owner == call->site;
    if (value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_COST))
        return is_owner && event->time == call->start;
    if (value->flags & TL_VALUE_IS_RESULT) return is_owner && event->time == tl_call_end(call);
    return is_owner || !value->owner;
}

static bool began_with_values_here(const struct tl_capture *capture, struct tl_event_index *index,
                                   const struct tl_finished_call *call) {
    struct tl_selection start = {.since = call->start, .until = call->start + 1, .index = index};
    start.threads = &call->thread;
    start.thread_count = 1;
    struct tl_event_walk *walk = tl_event_walk_new(capture, &start, TL_EVENT_BIT(TL_EVENT_VALUE));
    bool is_found = false;
    for (const struct tl_event *event; !is_found && (event = tl_event_walk_next(walk));)
        is_found = event->thread == call->thread && event->value.span == call->id;
    tl_event_walk_free(walk);
    return is_found;
}

/* A coroutine's call may have begun on another thread, which then has its arguments and costs. */
static void keep_from_other_threads(tl_call_values *values, const struct tl_capture *capture,
                                    const struct tl_finished_call *call) {
    struct tl_selection start = {.since = call->start, .until = call->start + 1};
    struct tl_event_walk *walk = tl_event_walk_new(capture, &start, TL_EVENT_BIT(TL_EVENT_VALUE));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));)
        if (event->thread != call->thread && event->value.span == call->id)
            keep(values, tl_capture_site(capture, event->value.site)->name, &event->value);
    tl_event_walk_free(walk);
}

tl_call_values tl_call_values_of(const struct tl_capture *capture, struct tl_event_index *index,
                                 const struct tl_finished_call *call) {
    tl_call_values values = {0};
    if (tl_stored_span_id(call->id) && !began_with_values_here(capture, index, call))
        keep_from_other_threads(&values, capture, call);
    struct tl_selection selection = {.since = call->start, .until = tl_call_end(call) + 1, .index = index};
    selection.threads = &call->thread;
    selection.thread_count = 1;
    struct tl_event_walk *walk = tl_event_walk_new(
        capture, &selection, TL_EVENT_BIT(TL_EVENT_VALUE) | TL_EVENT_BIT(TL_EVENT_SPAN_NAME));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        if (event->thread != call->thread) continue;
        if (event->kind == TL_EVENT_VALUE) {
            if (belongs_to(call, event))
                keep(&values, tl_capture_site(capture, event->value.site)->name, &event->value);
        } else if (event->time == call->start && event->note.site == call->site) {
            struct tl_bytes text = {event->note.text, strlen(event->note.text)};
            keep(&values, "name", &(struct tl_value_event){.type = TL_VALUE_STRING, .data = text});
        }
    }
    tl_event_walk_free(walk);
    return values;
}

tl_call_values tl_open_span_values(const struct tl_capture *capture, struct tl_event_index *index,
                                   const struct tl_finished_call *span) {
    if (!span->site) return (tl_call_values){0};
    struct tl_finished_call beginning = *span;
    beginning.duration = TL_MIN(span->duration, tl_capture_ticks(capture, LONGEST_BEGINNING_NS));
    return tl_call_values_of(capture, index, &beginning);
}

void tl_call_values_release(tl_call_values *values) {
    TL_EACH (value, values) tl_buffer_release(&value->data);
    TL_RELEASE(values);
}

struct total {
    uint32_t counter;
    bool has_before, has_after, is_past_end;
    int64_t before, after;
};

static void find_totals(const struct tl_capture *capture, uint32_t process, struct total *totals) {
    TL_EACH (counter, &tl_capture_catalog(capture)->counters) {
        if (!process || counter->process != process) continue;
        for (enum tl_polled kind = 0; kind < TL_POLLED_SYSTEM_CPU; kind++) {
            const struct tl_polled_name *name = tl_polled_name(kind);
            if (name->is_total && !strcmp(name->name, counter->name) &&
                !strcmp(name->category, counter->category))
                totals[kind].counter = counter->id;
        }
    }
}

/* Tells whether each total that changed has a reading from before the call. */
static bool read_totals(const struct tl_capture *capture, const struct tl_finished_call *call, uint64_t since,
                        struct total *totals) {
    uint64_t end = tl_call_end(call);
    struct tl_selection range = {.since = since, .until = end + tl_capture_ticks(capture, LATEST_POLL_NS)};
    struct tl_event_walk *walk = tl_event_walk_new(capture, &range, TL_EVENT_BIT(TL_EVENT_COUNTER));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        for (struct total *total = totals; total < totals + TL_POLLED_SYSTEM_CPU; total++) {
            if (!total->counter || total->counter != event->counter.id) continue;
            if (event->time <= call->start) {
                total->has_before = true;
                total->before = event->counter.value.integer;
            } else if (!total->is_past_end) {
                total->has_after = true;
                total->after = event->counter.value.integer;
                total->is_past_end = event->time >= end;
            }
        }
    }
    tl_event_walk_free(walk);
    for (size_t i = 0; i < TL_POLLED_SYSTEM_CPU; i++)
        if (totals[i].has_after && !totals[i].has_before) return false;
    return true;
}

struct tl_polled_growth tl_polled_growth_of(const struct tl_capture *capture,
                                            const struct tl_finished_call *call) {
    if (tl_capture_ns(capture, call->duration) < SHORTEST_POLLED_CALL_NS) return (struct tl_polled_growth){0};
    return tl_polled_growth_between(capture, call->thread, call->start, tl_call_end(call));
}

struct tl_polled_growth tl_polled_growth_between(const struct tl_capture *capture, uint32_t thread,
                                                 uint64_t start, uint64_t end) {
    const struct tl_finished_call *call =
        &(struct tl_finished_call){.thread = thread, .start = start, .duration = end - start};
    struct tl_polled_growth growth = {0};
    struct total totals[TL_POLLED_SYSTEM_CPU] = {0};
    find_totals(capture, tl_capture_thread(capture, call->thread)->process, totals);
    /* Only changes are written, so the reading before may be far back. */
    uint64_t reach = TL_MAX(tl_capture_ticks(capture, LATEST_POLL_NS), 1U);
    while (!read_totals(capture, call, call->start - TL_MIN(reach, call->start), totals) &&
           reach < call->start)
        reach = reach < call->start / 16 ? reach * 16 : call->start;
    for (size_t i = 0; i < TL_POLLED_SYSTEM_CPU; i++)
        if (totals[i].has_after && totals[i].after > totals[i].before)
            growth.of[i] = (uint64_t)totals[i].after - (uint64_t)totals[i].before;
    return growth;
}
