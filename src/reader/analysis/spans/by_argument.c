#include "reader/analysis/spans/by_argument.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/capture/chunk_reader.h"
#include "core/format/tick/parked_spans.h"
#include "reader/analysis/spans/span_values.h"

#include <stdlib.h>
#include <string.h>

struct resumed_call {
    uint64_t id, start, duration;
};

/* A span's tag is one more than the index of its group, or 0. */
struct grouping {
    const struct tl_capture *capture;
    const char *name;
    tl_argument_groups groups;
    struct tl_intern by_value; /* the tag for each value */
    struct tl_span_values values;
    uint64_t given;                /* the tag for the value that was just given */
    struct tl_parked_spans parked; /* the tags of parked calls, by id */
    /* Finished calls that may have begun on a thread that is walked later. */
    TL_ARRAY(struct resumed_call) unmatched;
};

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

/* If an expression was kept as several types, the first counts. */
static void take_value(void *context, const struct tl_span_value *given) {
    struct grouping *grouping = context;
    const struct tl_value_event *value = &given->value;
    if (!grouping->given && (value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT)) &&
        strcmp(tl_capture_site(grouping->capture, value->site)->name, grouping->name) == 0)
        grouping->given = group_of(grouping, value);
}

static uint64_t tag_from_values(struct grouping *grouping, const struct tl_walked_span *span, bool at_end) {
    grouping->given = 0;
    tl_span_values_take(&grouping->values, span, at_end);
    return grouping->given;
}

static void count_call(struct grouping *grouping, uint64_t tag, uint64_t start, uint64_t duration) {
    if (!tag) return;
    struct tl_argument_group *group = &grouping->groups.items[tag - 1];
    group->total += duration;
    tl_histogram_add(&group->durations, tl_bucket_of(duration), 1);
    if (duration < group->max) return;
    group->max = duration;
    group->max_start = start;
}

static void enter(void *context, struct tl_walked_span *span) {
    struct grouping *grouping = context;
    span->tag = span->resumed ? tl_parked_spans_pop(&grouping->parked, span->id)
                              : tag_from_values(grouping, span, false);
}

static void finish_call(struct grouping *grouping, const struct tl_walked_span *span, uint64_t tag) {
    count_call(grouping, tag, span->start, span->end - span->start);
    if (span->resumed && !tag && tl_capture_site(grouping->capture, span->site)->kind == TL_SITE_HOOK)
        TL_PUSH(&grouping->unmatched, (struct resumed_call){span->id, span->start, span->end - span->start});
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct grouping *grouping = context;
    if (span->ending == TL_SPAN_PARKED && span->tag)
        tl_parked_spans_push(&grouping->parked, span->id, span->tag);
    if (span->ending != TL_SPAN_FINISHED) return;
    /* Results are taken even if they are not needed, or they would crowd out other values of this tick. */
    uint64_t by_result = tag_from_values(grouping, span, true);
    finish_call(grouping, span, span->tag ? span->tag : by_result);
}

static void settle(void *context, const struct tl_walked_span *span) {
    struct grouping *grouping = context;
    uint64_t tag = tl_parked_spans_pop(&grouping->parked, span->id);
    if (span->ending == TL_SPAN_FINISHED) finish_call(grouping, span, tag);
}

/* Whether a call with a value can end on the thread: it has values itself, or takes over parked calls. */
static bool may_end_a_call(struct grouping *grouping, uint32_t thread, uint64_t since) {
    struct tl_chunk_run run = tl_capture_thread_chunks(grouping->capture, TL_CHUNK_SPANS, thread);
    bool unparks = false;
    for (const struct tl_chunk *chunk = run.begin; chunk < run.end; chunk++)
        unparks |= chunk->entry.flags & TL_CHUNK_UNPARKS;
    return tl_span_values_start(&grouping->values, thread, since) || unparks;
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
    struct grouping grouping = {
        .capture = capture, .name = name, .values = {capture, take_value, .context = &grouping}};
    struct tl_span_visitor visitor = {&grouping, .enter = enter, .leave = leave, .settle = settle};
    TL_EACH (thread, &tl_capture_catalog(capture)->threads) {
        struct tl_selection own = *selection;
        own.threads = &thread->id;
        own.thread_count = 1;
        if (tl_selects_thread(selection, thread->id) &&
            may_end_a_call(&grouping, thread->id, selection->since))
            tl_capture_walk_spans(capture, &own, &visitor);
    }
    TL_EACH (call, &grouping.unmatched)
        count_call(&grouping, tl_parked_spans_pop(&grouping.parked, call->id), call->start, call->duration);
    TL_RELEASE(&grouping.unmatched);
    tl_parked_spans_release(&grouping.parked);
    tl_span_values_release(&grouping.values);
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
