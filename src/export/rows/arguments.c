#include "export/rows/arguments.h"

#include "analysis/readings.h"
#include "analysis/value_text.h"
#include "base/utf8.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const uint32_t KINDS = TL_EVENT_BIT(TL_EVENT_VALUE) | TL_EVENT_BIT(TL_EVENT_SPAN_NAME);
enum { MOST_AT_ONCE = 256 };

static void put_string(struct tl_buffer *out, const char *text) {
    char *valid = tl_valid_utf8(text);
    tl_put_u8(out, '"');
    for (const uint8_t *at = (const uint8_t *)valid; *at; at++) {
        if (*at == '"' || *at == '\\') tl_put_u8(out, '\\');
        if (*at < ' ')
            out->size += (size_t)snprintf((char *)tl_buffer_reserve(out, 7), 7, "\\u%04x", *at);
        else
            tl_put_u8(out, *at);
    }
    tl_put_u8(out, '"');
    tl_free(valid);
}

static void put_value(struct tl_buffer *out, const struct tl_value_event *value) {
    if (value->type == TL_VALUE_STRING || value->type == TL_VALUE_CHAR) {
        bool terminated = value->type == TL_VALUE_STRING;
        char *text =
            tl_spell_nuls(value->data.data, terminated ? tl_string_size(value->data) : value->data.size);
        put_string(out, text);
        tl_free(text);
        return;
    }
    char text[TL_NUMBER_TEXT] = "null";
    bool has_number = tl_value_length(value->type, value->data);
    long double number = has_number ? tl_value_element(value->type, value->data, 0) : 0;
    if (has_number) tl_spell_number(value->type, number, text);
    if (!isfinite(number) || (has_number && value->type == TL_VALUE_POINTER))
        put_string(out, text);
    else
        tl_put(out, text, strlen(text));
}

static void keep(struct tl_row_arguments *arguments, const struct tl_event *event) {
    struct tl_buffer *out = &arguments->members;
    const struct tl_value_event *value = &event->value;
    bool is_name = event->kind == TL_EVENT_SPAN_NAME;
    if (!is_name && !(value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT))) return;
    struct tl_row_argument kept = {.owner = is_name ? event->note.site : value->owner,
                                   .name = is_name ? 0 : value->site,
                                   .is_result = !is_name && (value->flags & TL_VALUE_IS_RESULT),
                                   .type = is_name ? TL_VALUE_STRING : value->type,
                                   .offset = out->size};
    put_string(out, is_name ? "name" : tl_capture_site(arguments->capture, value->site)->name);
    kept.key_end = out->size - 1 - kept.offset;
    tl_put_u8(out, ':');
    if (is_name)
        put_string(out, event->note.text);
    else
        put_value(out, value);
    kept.size = out->size - kept.offset;
    TL_PUSH(&arguments->values, kept);
}

static void turn_to(struct tl_row_arguments *arguments, uint32_t thread) {
    if (arguments->walk) tl_event_walk_free(arguments->walk);
    arguments->thread = thread;
    arguments->values.count = arguments->members.size = 0;
    struct tl_selection selection = {
        .since = arguments->since, .until = UINT64_MAX, .threads = &arguments->thread, .thread_count = 1};
    arguments->walk = tl_event_walk_new(arguments->capture, &selection, KINDS);
    arguments->next = tl_event_walk_next(arguments->walk);
}

static void advance(struct tl_row_arguments *arguments, uint64_t time) {
    if (time != arguments->now) arguments->values.count = arguments->members.size = 0;
    arguments->now = time;
    for (const struct tl_event *event; (event = arguments->next) && event->time <= time;) {
        if (event->time == time && event->thread == arguments->thread &&
            arguments->values.count < MOST_AT_ONCE)
            keep(arguments, event);
        arguments->next = tl_event_walk_next(arguments->walk);
    }
}

static void put_member(struct tl_buffer *object, const struct tl_row_arguments *arguments,
                       const struct tl_row_argument *value, bool with_type) {
    const uint8_t *member = arguments->members.bytes + value->offset;
    tl_put_u8(object, object->size ? ',' : '{');
    tl_put(object, member, value->key_end);
    if (with_type) {
        const char *type = tl_value_type_name(value->type);
        tl_put_u8(object, ':');
        tl_put(object, type, strlen(type));
    }
    tl_put(object, member + value->key_end, value->size - value->key_end);
}

void tl_row_arguments_take(struct tl_row_arguments *arguments, const struct tl_walked_span *span, bool at_end,
                           struct tl_buffer *object) {
    if (!arguments->walk || span->thread != arguments->thread) turn_to(arguments, span->thread);
    advance(arguments, at_end ? span->end : span->start);
    const struct tl_row_argument *taken[MOST_AT_ONCE];
    size_t count = 0;
    TL_EACH (value, &arguments->values) {
        if (value->owner != span->site || value->is_result != at_end) continue;
        bool has_namesake = false;
        bool is_repeat = false;
        for (size_t i = 0; i < count; i++) {
            has_namesake |= taken[i]->name == value->name;
            is_repeat |= taken[i]->name == value->name && taken[i]->type == value->type;
        }
        /* It was asked for twice, or a coarse clock gave the next call the same time. */
        if (is_repeat) continue;
        taken[count++] = value;
        value->owner = 0;
        put_member(object, arguments, value, has_namesake);
    }
}

void tl_row_arguments_put_message(struct tl_buffer *object, const char *message) {
    const char *start = "{\"message\":";
    tl_put(object, start, strlen(start));
    put_string(object, message);
}

void tl_row_arguments_release(struct tl_row_arguments *arguments) {
    if (arguments->walk) tl_event_walk_free(arguments->walk);
    TL_RELEASE(&arguments->values);
    tl_buffer_release(&arguments->members);
}
