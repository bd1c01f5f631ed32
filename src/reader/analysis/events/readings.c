#include "reader/analysis/events/readings.h"

#include "core/base/intern.h"
#include "core/base/map.h"
#include "core/capture/event_walk.h"

#include <math.h>
#include <string.h>

static const struct value_type {
    const char *name;
    size_t size; /* the bytes in one number */
} value_types[] = {
    [TL_VALUE_BOOL] = {"bool", 1},
    [TL_VALUE_CHAR] = {"char", 1},
    [TL_VALUE_I8] = {"i8", 1},
    [TL_VALUE_U8] = {"u8", 1},
    [TL_VALUE_I16] = {"i16", 2},
    [TL_VALUE_U16] = {"u16", 2},
    [TL_VALUE_I32] = {"i32", 4},
    [TL_VALUE_U32] = {"u32", 4},
    [TL_VALUE_I64] = {"i64", 8},
    [TL_VALUE_U64] = {"u64", 8},
    [TL_VALUE_FLOAT] = {"float", 4},
    [TL_VALUE_DOUBLE] = {"double", 8},
    [TL_VALUE_STRING] = {"string", 0},
    [TL_VALUE_POINTER] = {"pointer", 8},
    [TL_VALUE_UNREADABLE] = {"unreadable", 0},
};

static struct value_type describe(enum tl_value_type type) {
    return type < TL_COUNT(value_types) ? value_types[type] : (struct value_type){"unknown", 0};
}

const char *tl_value_type_name(enum tl_value_type type) {
    return describe(type).name;
}

size_t tl_value_length(enum tl_value_type type, struct tl_bytes data) {
    size_t size = describe(type).size;
    return size ? data.size / size : 0;
}

long double tl_value_element(enum tl_value_type type, struct tl_bytes data, size_t index) {
    union {
        uint64_t bits;
        float single;
        double real;
    } element = {0};
    size_t size = describe(type).size;
    memcpy(&element, (const uint8_t *)data.data + index * size, size);
    switch (type) {
    case TL_VALUE_I8: return (int8_t)element.bits;
    case TL_VALUE_I16: return (int16_t)element.bits;
    case TL_VALUE_I32: return (int32_t)element.bits;
    case TL_VALUE_I64: return (int64_t)element.bits;
    case TL_VALUE_FLOAT: return element.single;
    case TL_VALUE_DOUBLE: return element.real;
    default: return element.bits;
    }
}

static void widen(struct tl_extremes *extremes, long double number) {
    if (!extremes->known || isnan(extremes->min)) *extremes = (struct tl_extremes){true, number, number};
    if (number < extremes->min) extremes->min = number;
    if (number > extremes->max) extremes->max = number;
}

static void add_reading(struct tl_counter_summary *summary, union tl_number reading) {
    bool is_real = summary->counter->type == TL_COUNTER_REAL;
    summary->last = is_real ? (long double)reading.real : (long double)reading.integer;
    widen(&summary->extremes, summary->last);
}

struct tl_counter_stats tl_counter_stats_of(const struct tl_capture *capture,
                                            const struct tl_selection *selection) {
    struct tl_counter_stats stats = {0};
    struct tl_map places = {0}; /* from an id to 1 more than the index */
    TL_EACH (counter, &tl_capture_catalog(capture)->counters) {
        TL_PUSH(&stats.counters, (struct tl_counter_summary){.counter = counter});
        tl_map_set(&places, counter->id, stats.counters.count);
    }
    if (!stats.counters.count) return stats;

    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(TL_EVENT_COUNTER));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        size_t place = tl_map_get(&places, event->counter.id);
        if (!place) continue;
        stats.counters.items[place - 1].count++;
        add_reading(&stats.counters.items[place - 1], event->counter.value);
    }
    tl_event_walk_free(walk);
    tl_map_release(&places);

    size_t kept = 0;
    TL_EACH (summary, &stats.counters) {
        if (!summary->count) add_reading(summary, summary->counter->initial);
        if (summary->count || tl_selects_all(selection)) stats.counters.items[kept++] = *summary;
    }
    stats.counters.count = kept;
    return stats;
}

/* `places` maps what the readings share to their summary's index + 1. */
static struct tl_value_summary *summary_of(const struct tl_capture *capture, struct tl_value_stats *stats,
                                           struct tl_intern *places, const struct tl_value_event *value) {
    uint32_t function = value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT) ? value->owner : 0;
    bool is_array = (value->flags & TL_VALUE_IS_ARRAY) && value->type != TL_VALUE_STRING;
    const char *name = tl_capture_site(capture, value->site)->name;
    struct tl_key key = {{value->id, value->type, is_array | (value->flags & TL_VALUE_IS_MISSING), function},
                         {tl_key_text(name)}};
    if (!tl_intern_get(places, key)) {
        TL_PUSH(&stats->values, (struct tl_value_summary){value->site, function, value->id, value->type,
                                                          .is_array = is_array});
        tl_intern_set(places, key, stats->values.count);
    }
    return &stats->values.items[tl_intern_get(places, key) - 1];
}

struct tl_value_stats tl_value_stats_of(const struct tl_capture *capture,
                                        const struct tl_selection *selection) {
    struct tl_value_stats stats = {0};
    struct tl_intern places = {0};
    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(TL_EVENT_VALUE));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        const struct tl_value_event *value = &event->value;
        if (value->flags & TL_VALUE_IS_COST) continue;
        struct tl_value_summary *summary = summary_of(capture, &stats, &places, value);
        summary->count++;
        summary->last_flags = value->flags;
        summary->last.size = 0;
        tl_put(&summary->last, value->data.data, value->data.size);
        for (size_t i = tl_value_length(value->type, value->data); i--;)
            widen(&summary->extremes, tl_value_element(value->type, value->data, i));
    }
    tl_event_walk_free(walk);
    tl_intern_release(&places);
    return stats;
}

void tl_value_stats_release(struct tl_value_stats *stats) {
    TL_EACH (summary, &stats->values) tl_buffer_release(&summary->last);
    TL_RELEASE(&stats->values);
}
