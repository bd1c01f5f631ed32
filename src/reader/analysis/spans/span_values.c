#include "reader/analysis/spans/span_values.h"

#include "core/capture/event_index.h"
#include "core/format/tick/meters.h"

enum { MOST_AT_ONCE = 256 };

static struct tl_span_value value_of(const struct tl_event *event) {
    if (event->kind == TL_EVENT_VALUE) return (struct tl_span_value){.value = event->value};
    struct tl_bytes text = {event->note.text, strlen(event->note.text)};
    return (struct tl_span_value){{.owner = event->note.site, .type = TL_VALUE_STRING, .data = text},
                                  .is_name = true};
}

/* Whether the program itself placed the value, somewhere within a span. */
static bool is_placed(const struct tl_span_value *given) {
    return !given->is_name && tl_value_is_placed(&given->value);
}

static void give_held(struct tl_span_values *values, struct tl_held_value *held) {
    held->is_taken = true;
    held->given.value.data.data = values->data.bytes + held->offset;
    values->give(values->context, &held->given);
}

/* Gives the values that the program placed in the span with this id, or that name no span. An id of 0 takes
 * all. */
static void give_placed(struct tl_span_values *values, uint64_t id, bool takes_unnamed) {
    TL_EACH (held, &values->held) {
        uint64_t span = held->given.value.span;
        if (!held->is_taken && is_placed(&held->given) && (span ? !id || span == id : takes_unnamed))
            give_held(values, held);
    }
}

/* Values come in the order of their spans, so when many have one time, the rest can wait for room. */
static bool make_room(struct tl_span_values *values) {
    if (values->held.count < MOST_AT_ONCE) return true;
    size_t kept = 0;
    TL_EACH (held, &values->held)
        if (!held->is_taken) values->held.items[kept++] = *held;
    values->held.count = kept;
    return kept < MOST_AT_ONCE;
}

static void hold(struct tl_span_values *values, const struct tl_span_value *given) {
    TL_PUSH(&values->held, (struct tl_held_value){*given, values->data.size, false});
    tl_buffer_reserve(&values->data, 1); /* so that empty data has an address too */
    tl_put(&values->data, given->value.data.data, given->value.data.size);
}

bool tl_span_values_start(struct tl_span_values *values, uint32_t thread, uint64_t time) {
    /* An index would not pay for a single thread. */
    if (values->walk && !values->index)
        values->index = tl_event_index_new(values->capture, TL_EVENT_INDEX_BYTES);
    if (values->walk) tl_event_walk_free(values->walk);
    values->thread = thread;
    values->held.count = 0;
    struct tl_selection rest = {time,
                                UINT64_MAX,
                                .threads = &values->thread,
                                .thread_count = 1,
                                .omits_threadless = true,
                                .index = values->index};
    values->walk = tl_event_walk_new(values->capture, &rest,
                                     TL_EVENT_BIT(TL_EVENT_VALUE) | TL_EVENT_BIT(TL_EVENT_SPAN_NAME));
    values->next = tl_event_walk_next(values->walk);
    return values->next;
}

/* Holds the values of that time, and gives the earlier ones that the program placed. */
static void advance(struct tl_span_values *values, uint32_t thread, uint64_t time) {
    if (!values->walk || thread != values->thread) tl_span_values_start(values, thread, time);
    if (time != values->now) {
        give_placed(values, 0, true);
        values->held.count = values->data.size = 0;
        values->now = time;
    }
    for (; values->next && values->next->time <= time; values->next = tl_event_walk_next(values->walk)) {
        struct tl_span_value given = value_of(values->next);
        if (values->next->time < time) {
            if (is_placed(&given)) values->give(values->context, &given);
        } else {
            if (!make_room(values)) return;
            hold(values, &given);
        }
    }
}

void tl_span_values_take_before(struct tl_span_values *values, const struct tl_walked_span *span) {
    advance(values, span->thread, span->entered);
    if (span->depth) give_placed(values, tl_span_parent(span)->id, false);
}

static bool belongs_to(const struct tl_span_value *given, const struct tl_walked_span *span, bool at_end) {
    const struct tl_value_event *value = &given->value;
    return !is_placed(given) && (value->span ? value->span == span->id : value->owner == span->site) &&
           at_end == !!(value->flags & TL_VALUE_IS_RESULT);
}

/* A cost has no site, and its meter as its id. */
static bool are_namesakes(const struct tl_span_value *a, const struct tl_span_value *b) {
    return a->is_name == b->is_name && a->value.site == b->value.site &&
           (a->value.site || a->value.id == b->value.id);
}

void tl_span_values_take(struct tl_span_values *values, const struct tl_walked_span *span, bool at_end) {
    advance(values, span->thread, at_end ? span->end : span->start);
    if (at_end) give_placed(values, span->id, true);
    const struct tl_span_value *taken[MOST_AT_ONCE];
    size_t count = 0;
    TL_EACH (held, &values->held) {
        struct tl_span_value *given = &held->given;
        if (held->is_taken || !belongs_to(given, span, at_end)) continue;
        bool is_repeat = false;
        given->has_namesake = false;
        for (size_t i = 0; i < count; i++) {
            if (!are_namesakes(taken[i], given)) continue;
            given->has_namesake = true;
            is_repeat |= taken[i]->value.type == given->value.type;
        }
        /* The value was asked for twice; or it names no span, and belongs to the next call in this tick. */
        if (is_repeat) continue;
        taken[count++] = given;
        give_held(values, held);
    }
}

void tl_span_values_release(struct tl_span_values *values) {
    if (values->walk) tl_event_walk_free(values->walk);
    tl_event_index_free(values->index);
    TL_RELEASE(&values->held);
    tl_buffer_release(&values->data);
}
