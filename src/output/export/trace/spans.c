/* Nested spans, joined with the values that belong to them. */
#include "core/base/map.h"
#include "core/base/text.h"
#include "core/format/tick/meters.h"
#include "output/export/trace/job.h"
#include "reader/analysis/spans/span_values.h"

enum { MOST_ARGUMENTS = 64 };

struct open_slice {
    uint64_t tail_calls;
    struct tl_trace_event begin;
    TL_ARRAY(struct tl_trace_argument) arguments; /* which own their data */
};

struct walking {
    struct tl_trace_job *job;
    struct tl_span_visitor visitor;
    struct tl_map unfinished;       /* by the spans' ids */
    struct tl_map unfinished_names; /* from a site to 1 more than its index in the job's names */
    TL_ARRAY(bool) has_stays;       /* by site */
    TL_ARRAY(struct open_slice) stack;
    bool has_track;
    uint32_t thread;
    struct tl_trace_track track; /* of `thread` */
    struct tl_span_values values;
};

static void note_if_unfinished(void *context, const struct tl_walked_span *span) {
    struct walking *walking = context;
    if (span->ending == TL_SPAN_UNFINISHED) tl_map_set(&walking->unfinished, span->id, 1);
}

static void survey_stay(void *context, const struct tl_walked_span *span) {
    struct walking *walking = context;
    note_if_unfinished(walking, span);
    if (span->ending == TL_SPAN_PARKED && span->start == span->end) return;
    if (span->site >= walking->has_stays.count) TL_EXTEND(&walking->has_stays, span->site + 1);
    walking->has_stays.items[span->site] = true;
}

/* A task is parked as it begins, and settled by the thread that ends it. It is never on a stack. */
static bool is_task(const struct walking *walking, uint32_t site) {
    return site >= walking->has_stays.count || !walking->has_stays.items[site];
}

static const char *category_of(const struct tl_site *site) {
    return site->kind == TL_SITE_HOOK ? "hook" : site->kind == TL_SITE_METHOD ? "method" : "zone";
}

static const char *name_of(struct walking *walking, const struct tl_site *site,
                           const struct tl_walked_span *span) {
    if (!walking->unfinished.count || !tl_map_get(&walking->unfinished, span->id)) return site->name;
    struct tl_trace_job *job = walking->job;
    if (!tl_map_get(&walking->unfinished_names, site->id)) {
        TL_PUSH(&job->names, tl_format("%s (unfinished)", site->name));
        tl_map_set(&walking->unfinished_names, site->id, job->names.count);
    }
    return job->names.items[tl_map_get(&walking->unfinished_names, site->id) - 1];
}

/* Adds the argument, replacing any of the same name. */
static void attach(struct open_slice *slice, struct tl_trace_argument argument) {
    size_t place = 0;
    while (place < slice->arguments.count && strcmp(slice->arguments.items[place].name, argument.name) != 0)
        place++;
    if (place >= MOST_ARGUMENTS) return;
    TL_EXTEND(&slice->arguments, place + 1);
    tl_free((void *)slice->arguments.items[place].data.data);
    argument.data.data = tl_strndup(argument.data.size ? argument.data.data : "", argument.data.size);
    slice->arguments.items[place] = argument;
}

static void attach_flag(struct open_slice *slice, const char *name) {
    attach(slice, (struct tl_trace_argument){name, TL_VALUE_BOOL, .data = {&(bool){true}, 1}});
}

static void attach_value(void *context, const struct tl_span_value *given) {
    static const char *const costs[TL_SPAN_METERS] = {"cost_cycles", "cost_cpu_ns", "cost_user_ns",
                                                      "cost_mallocs"};
    struct walking *walking = context;
    if (!walking->stack.count) return;
    const struct tl_value_event *value = &given->value;
    bool is_cost = (value->flags & TL_VALUE_IS_COST) && value->id < TL_SPAN_METERS;
    const char *name = given->is_name ? "span_label"
                       : is_cost      ? costs[value->id]
                                      : tl_capture_site(walking->job->capture, value->site)->name;
    attach(&TL_LAST(&walking->stack), tl_value_argument(name, value));
}

static void turn_to(struct walking *walking, uint32_t thread) {
    if (walking->has_track && walking->thread == thread) return;
    walking->has_track = true;
    walking->thread = thread;
    walking->track = tl_trace_owner(walking->job, 0, thread);
}

static void enter(void *context, struct tl_walked_span *span) {
    struct walking *walking = context;
    struct tl_trace_job *job = walking->job;
    if (is_task(walking, span->site)) return;
    turn_to(walking, span->thread);
    tl_span_values_take_before(&walking->values, span);
    const struct tl_site *site = tl_capture_site(job->capture, span->site);

    struct tl_trace_event begin = {TL_TRACE_BEGIN,
                                   &walking->track,
                                   tl_capture_ns(job->capture, span->entered),
                                   .name = name_of(walking, site, span),
                                   .category = category_of(site),
                                   .site = site};
    TL_PUSH(&walking->stack, (struct open_slice){.begin = begin});
    if (span->resumed)
        attach_flag(&TL_LAST(&walking->stack), "span_resumed");
    else
        tl_span_values_take(&walking->values, span, false);
    tl_trace_emit(job, &begin);
}

static void pop(struct walking *walking) {
    struct open_slice *slice = &walking->stack.items[--walking->stack.count];
    if (!slice->arguments.count) return;
    TL_EACH (argument, &slice->arguments) tl_free((void *)argument->data.data);
    TL_RELEASE(&slice->arguments);
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct walking *walking = context;
    if (is_task(walking, span->site)) return;
    tl_span_values_take(&walking->values, span, true);
    struct open_slice *slice = &TL_LAST(&walking->stack);
    if (span->ending == TL_SPAN_PARKED) attach_flag(slice, "span_suspended");
    if (slice->tail_calls) attach(slice, tl_count_argument("span_tail_calls", &slice->tail_calls));
    struct tl_trace_event end = slice->begin;
    end.phase = TL_TRACE_END;
    end.began = end.time;
    end.time = TL_MAX(end.began, tl_capture_ns(walking->job->capture, span->end));
    end.arguments = slice->arguments.items;
    end.argument_count = slice->arguments.count;
    tl_trace_emit(walking->job, &end);
    pop(walking);
    walking->visitor.stop = walking->job->error;
}

static void settle(void *context, const struct tl_walked_span *span) {
    struct walking *walking = context;
    struct tl_trace_job *job = walking->job;
    if (!is_task(walking, span->site)) return; /* its stays on the stack already show it */
    const struct tl_site *site = tl_capture_site(job->capture, span->site);
    uint64_t start = tl_capture_ns(job->capture, span->start);
    uint64_t end = TL_MAX(start, tl_capture_ns(job->capture, span->end));
    struct tl_trace_track lane =
        tl_trace_lane(job, tl_trace_owner(job, 0, span->thread), "tasks", start, end);
    tl_trace_slice(job, (struct tl_trace_event){TL_TRACE_END, &lane, end, start, name_of(walking, site, span),
                                                category_of(site), .site = site});
}

static void repeat(void *context, uint32_t site, const struct tl_walked_span *top) {
    struct walking *walking = context;
    (void)site;
    if (top && top->selected && walking->stack.count) TL_LAST(&walking->stack).tail_calls++;
}

static void hold_up(void *context, uint32_t thread, enum tl_pause_reason reason, uint64_t start,
                    uint64_t end) {
    struct tl_trace_job *job = ((struct walking *)context)->job;
    struct tl_trace_track track = tl_trace_owner(job, 0, thread);
    const char *name = reason == TL_PAUSE_RING_FULL ? "tickline: waiting for the recorder"
                       : reason == TL_PAUSE_HOOKING ? "tickline: hooking"
                                                    : "tickline: reading meters";
    tl_trace_slice(
        job, (struct tl_trace_event){TL_TRACE_END, &track, tl_capture_ns(job->capture, TL_MAX(start, end)),
                                     tl_capture_ns(job->capture, start), name, .category = "profiler"});
}

void tl_trace_spans(struct tl_trace_job *job) {
    struct walking walking = {.job = job,
                              .values = {.capture = job->capture, .give = attach_value, .context = &walking}};
    /* A slice is named when it begins, so a first pass finds out which never end, and which are tasks. */
    walking.visitor = (struct tl_span_visitor){&walking, .leave = survey_stay, .settle = note_if_unfinished};
    tl_capture_walk_spans(job->capture, job->selection, &walking.visitor);
    walking.visitor = (struct tl_span_visitor){&walking, enter, leave, settle, repeat, .pause = hold_up};
    tl_capture_walk_spans(job->capture, job->selection, &walking.visitor);

    while (walking.stack.count) pop(&walking);
    TL_RELEASE(&walking.stack);
    TL_RELEASE(&walking.has_stays);
    tl_span_values_release(&walking.values);
    tl_map_release(&walking.unfinished);
    tl_map_release(&walking.unfinished_names);
}
