#include "output/export/span_values.h"

#include "core/format/tick/meters.h"

enum { MOST_AT_ONCE = 256 };

static struct tl_span_value value_of(const struct tl_event *event) {
    if (event->kind == TL_EVENT_VALUE) return (struct tl_span_value){.value = event->value};
    struct tl_bytes text = {event->note.text, strlen(event->note.text)};
    return (struct tl_span_value){{.owner = event->note.site, .type = TL_VALUE_STRING, .data = text},
                                  .is_name = true};
}

static bool is_loose(const struct tl_span_value *given) {
    return !given->is_name &&
           !(given->value.flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT | TL_VALUE_IS_COST));
}

static void give_held(struct tl_span_values *values, struct tl_held_value *held) {
    held->is_taken = true;
    held->given.value.data.data = values->data.bytes + held->offset;
    values->give(values->context, &held->given);
}

static void give_loose(struct tl_span_values *values) {
    TL_EACH (held, &values->held)
        if (!held->is_taken && is_loose(&held->given)) give_held(values, held);
}

static void hold(struct tl_span_values *values, const struct tl_span_value *given) {
    if (values->held.count == MOST_AT_ONCE) return;
    TL_PUSH(&values->held, (struct tl_held_value){*given, values->data.size, false});
    tl_buffer_reserve(&values->data, 1); /* so that empty data has an address too */
    tl_put(&values->data, given->value.data.data, given->value.data.size);
}

static void turn_to(struct tl_span_values *values, uint32_t thread, uint64_t time) {
    if (values->walk) tl_event_walk_free(values->walk);
    values->thread = thread;
    values->held.count = 0;
    struct tl_selection rest = {time, UINT64_MAX, .threads = &values->thread, .thread_count = 1};
    values->walk = tl_event_walk_new(values->capture, &rest,
                                     TL_EVENT_BIT(TL_EVENT_VALUE) | TL_EVENT_BIT(TL_EVENT_SPAN_NAME));
    values->next = tl_event_walk_next(values->walk);
}

void tl_span_values_advance(struct tl_span_values *values, uint32_t thread, uint64_t time) {
    if (!values->walk || thread != values->thread) turn_to(values, thread, time);
    if (time != values->now) {
        give_loose(values);
        values->held.count = values->data.size = 0;
        values->now = time;
    }
    for (; values->next && values->next->time <= time; values->next = tl_event_walk_next(values->walk)) {
        if (values->next->thread != thread) continue;
        struct tl_span_value given = value_of(values->next);
        if (values->next->time == time)
            hold(values, &given);
        else if (is_loose(&given))
            values->give(values->context, &given);
    }
}

static bool belongs_to(const struct tl_span_value *given, uint32_t site, bool at_end) {
    return !is_loose(given) && given->value.owner == site &&
           at_end == !!(given->value.flags & TL_VALUE_IS_RESULT);
}

/* A cost has no site, and its meter as its id. */
static bool are_namesakes(const struct tl_span_value *a, const struct tl_span_value *b) {
    return a->is_name == b->is_name && a->value.site == b->value.site &&
           (a->value.site || a->value.id == b->value.id);
}

void tl_span_values_take(struct tl_span_values *values, const struct tl_walked_span *span, bool at_end) {
    tl_span_values_advance(values, span->thread, at_end ? span->end : span->start);
    if (at_end) give_loose(values);
    const struct tl_span_value *taken[MOST_AT_ONCE];
    size_t count = 0;
    TL_EACH (held, &values->held) {
        struct tl_span_value *given = &held->given;
        if (held->is_taken || !belongs_to(given, span->site, at_end)) continue;
        bool is_repeat = false;
        given->has_namesake = false;
        for (size_t i = 0; i < count; i++) {
            if (!are_namesakes(taken[i], given)) continue;
            given->has_namesake = true;
            is_repeat |= taken[i]->value.type == given->value.type;
        }
        /* It was asked for twice, or a coarse clock gave the next call the same time. */
        if (is_repeat) continue;
        taken[count++] = given;
        give_held(values, held);
    }
}

void tl_span_values_release(struct tl_span_values *values) {
    if (values->walk) tl_event_walk_free(values->walk);
    TL_RELEASE(&values->held);
    tl_buffer_release(&values->data);
}
