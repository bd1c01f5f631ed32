#include "reader/analysis/spans/by_argument.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/capture/event_walk.h"
#include "core/capture/span_walk.h"

#include <stdlib.h>
#include <string.h>

/* The start or end of a call. */
struct moment {
    uint32_t site;
    uint64_t time;
    bool at_end;
};

struct grouping {
    const struct tl_capture *capture;
    const char *name;
    tl_argument_groups groups;
    struct tl_intern by_value; /* one more than the index of each group */
    /* A thread's values wait for their calls. A coarse clock gives several calls one moment, so each moment
     * has a queue: its two ends, and for each turn one more than a group. */
    struct tl_intern queues, by_turn;
    /* The latest value joins them only when another comes, since its call usually takes it before that. */
    struct moment latest;
    uint64_t latest_group;
    struct tl_event_walk *walk;
    const struct tl_event *next;
};

static struct tl_key key_of(struct moment moment, uint32_t turn) {
    return (struct tl_key){.numbers = {moment.site, moment.time, moment.at_end, turn}};
}

static uint64_t group_of(struct grouping *grouping, const struct tl_value_event *value) {
    uint32_t flags = value->flags & (TL_VALUE_IS_MISSING | TL_VALUE_IS_CUT);
    struct tl_key key = {{value->owner, value->type, flags}, {value->data}};
    uint64_t place = tl_intern_get(&grouping->by_value, key);
    bool is_rest = !place && grouping->groups.count >= TL_MOST_ARGUMENT_GROUPS;
    if (is_rest) {
        key = (struct tl_key){.numbers = {value->owner, 0, 0, is_rest}};
        place = tl_intern_get(&grouping->by_value, key);
    }
    if (place) return place;
    struct tl_bytes copy = {tl_strndup(value->data.size ? value->data.data : "", value->data.size),
                            value->data.size};
    TL_PUSH(&grouping->groups, (struct tl_argument_group){value->owner, is_rest, value->type,
                                                          is_rest ? 0 : flags, .value = copy});
    tl_intern_set(&grouping->by_value, key, grouping->groups.count);
    return grouping->groups.count;
}

static void enqueue(struct grouping *grouping, struct moment moment, uint64_t group) {
    if (grouping->latest_group) {
        uint64_t ends = tl_intern_get(&grouping->queues, key_of(grouping->latest, 0));
        tl_intern_set(&grouping->by_turn, key_of(grouping->latest, (uint32_t)(ends >> 32)),
                      grouping->latest_group);
        tl_intern_set(&grouping->queues, key_of(grouping->latest, 0), ends + (1ULL << 32));
    }
    grouping->latest = moment;
    grouping->latest_group = group;
}

static uint64_t ends_of(const struct grouping *grouping, struct moment moment) {
    return grouping->queues.count ? tl_intern_get(&grouping->queues, key_of(moment, 0)) : 0;
}

/* 0 if the queue is empty. */
static uint64_t first_in_queue(const struct grouping *grouping, struct moment moment) {
    uint64_t ends = ends_of(grouping, moment);
    if (ends) return tl_intern_get(&grouping->by_turn, key_of(moment, (uint32_t)ends));
    const struct moment *latest = &grouping->latest;
    return latest->site == moment.site && latest->time == moment.time && latest->at_end == moment.at_end
               ? grouping->latest_group
               : 0;
}

static uint64_t dequeue(struct grouping *grouping, struct moment moment) {
    uint64_t group = first_in_queue(grouping, moment), ends = ends_of(grouping, moment);
    if (ends) {
        tl_intern_set(&grouping->by_turn, key_of(moment, (uint32_t)ends++), 0);
        tl_intern_set(&grouping->queues, key_of(moment, 0), (uint32_t)ends == ends >> 32 ? 0 : ends);
    } else if (group) {
        grouping->latest_group = 0;
    }
    return group;
}

static void take_value(struct grouping *grouping, const struct tl_event *event) {
    const struct tl_value_event *value = &event->value;
    if (!(value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT)) ||
        strcmp(tl_capture_site(grouping->capture, value->site)->name, grouping->name) != 0)
        return;
    struct moment moment = {value->owner, event->time, value->flags & TL_VALUE_IS_RESULT};
    uint64_t first = first_in_queue(grouping, moment);
    /* Of an expression that was kept as several types, the first counts. */
    if (!first || grouping->groups.items[first - 1].type == value->type)
        enqueue(grouping, moment, group_of(grouping, value));
}

/* Takes the group of that call, having read the values up to its time. */
static uint64_t take_group(struct grouping *grouping, const struct tl_walked_span *span, uint64_t time,
                           bool at_end) {
    for (; grouping->next && grouping->next->time <= time;
         grouping->next = tl_event_walk_next(grouping->walk))
        take_value(grouping, grouping->next);
    return dequeue(grouping, (struct moment){span->site, time, at_end});
}

static void enter(void *grouping, struct tl_walked_span *span) {
    span->tag = take_group(grouping, span, span->start, false);
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct grouping *grouping = context;
    if (span->ending == TL_SPAN_PARKED && span->tag)
        enqueue(grouping, (struct moment){span->site, span->start, false}, span->tag);
    if (span->ending != TL_SPAN_FINISHED) return;
    uint64_t place = span->tag ? span->tag : take_group(grouping, span, span->end, true);
    if (!place) return;
    struct tl_argument_group *group = &grouping->groups.items[place - 1];
    uint64_t duration = span->end - span->start;
    group->total += duration;
    tl_histogram_add(&group->durations, tl_bucket_of(duration), 1);
    if (duration < group->max) return;
    group->max = duration;
    group->max_start = span->start;
}

static void settle(void *grouping, const struct tl_walked_span *span) {
    struct tl_walked_span whole = *span;
    enter(grouping, &whole);
    leave(grouping, &whole);
}

static int by_falling_total(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_argument_group *)right)->total,
                      ((const struct tl_argument_group *)left)->total);
}

static void release_group(struct tl_argument_group *group) {
    tl_free((void *)group->value.data);
    tl_histogram_release(&group->durations);
}

tl_argument_groups tl_group_by_argument(const struct tl_capture *capture,
                                        const struct tl_selection *selection, const char *name) {
    struct grouping grouping = {.capture = capture, .name = name};
    TL_EACH (thread, &tl_capture_catalog(capture)->threads) {
        if (!tl_selects_thread(selection, thread->id)) continue;
        struct tl_selection spans = *selection;
        spans.threads = &thread->id;
        spans.thread_count = 1;
        struct tl_selection values = spans;
        values.until = UINT64_MAX;
        grouping.walk = tl_event_walk_new(capture, &values, TL_EVENT_BIT(TL_EVENT_VALUE));
        grouping.next = tl_event_walk_next(grouping.walk);
        if (grouping.next)
            tl_capture_walk_spans(
                capture, &spans,
                &(struct tl_span_visitor){&grouping, .enter = enter, .leave = leave, .settle = settle});
        tl_event_walk_free(grouping.walk);
        tl_intern_release(&grouping.queues);
        tl_intern_release(&grouping.by_turn);
        grouping.latest_group = 0;
    }
    tl_intern_release(&grouping.by_value);
    size_t kept = 0;
    TL_EACH (group, &grouping.groups) {
        if (group->durations.count)
            grouping.groups.items[kept++] = *group;
        else
            release_group(group);
    }
    grouping.groups.count = kept;
    TL_SORT(&grouping.groups, by_falling_total);
    return grouping.groups;
}

void tl_argument_groups_release(tl_argument_groups *groups) {
    TL_EACH (group, groups) release_group(group);
    TL_RELEASE(groups);
}
