#include "output/export/profile.h"

#include "core/base/text.h"
#include "core/capture/event_walk.h"
#include "core/capture/span_walk.h"
#include "output/export/profile/builder.h"
#include "reader/analysis/memory/heap_sites.h"
#include "reader/analysis/stacks/cpu_time.h"
#include "reader/analysis/waits/off_cpu_walk.h"

#include <errno.h>
#include <inttypes.h>

/* The indexes of the first two values in every kind of profile. */
enum { COUNT, AMOUNT };

const char *const tl_profile_state_names[] = {"", "running", "blocked", "preempted", "off CPU", "unfinished"};

static const struct kind {
    const char *events;
    struct tl_profile_type period, types[TL_PROFILE_MAX_VALUES];
} kinds[TL_PROFILE_KINDS] = {
    [TL_PROFILE_CPU] = {"samples", {"cpu", "nanoseconds"}, {{"samples", "count"}, {"cpu", "nanoseconds"}}},
    [TL_PROFILE_SPANS] = {"spans", {"calls", "count"}, {{"calls", "count"}, {"time", "nanoseconds"}}},
    [TL_PROFILE_BLOCKED] = {"waits",
                            {"contentions", "count"},
                            {{"contentions", "count"}, {"delay", "nanoseconds"}}},
    [TL_PROFILE_HEAP] = {"allocations",
                         {"space", "bytes"},
                         {{"alloc_objects", "count"},
                          {"alloc_space", "bytes"},
                          {"inuse_objects", "count"},
                          {"inuse_space", "bytes"},
                          {"peak_space", "bytes"}}},
    [TL_PROFILE_WALL] = {"samples or waits",
                         {"wall", "nanoseconds"},
                         {{"samples", "count"}, {"wall", "nanoseconds"}}},
};

const char *tl_profile_kind_name(enum tl_profile_kind kind) {
    return kind == TL_PROFILE_WALL ? "wall" : tl_flame_weight_names[kind];
}

static void add_event(struct tl_profile_builder *builder, const struct tl_event *event, uint32_t path,
                      enum tl_profile_state state, struct tl_weight weight) {
    uint64_t *values = tl_profile_values(builder, path, event->process, event->thread, state);
    values[COUNT] += weight.count;
    values[AMOUNT] += weight.amount;
}

/* Returns whether every sample has a period. */
static bool add_samples(struct tl_profile_builder *builder, const struct tl_selection *selection,
                        enum tl_profile_state state) {
    struct tl_profile *profile = builder->profile;
    bool timed = true;
    struct tl_event_walk *walk =
        tl_event_walk_new(profile->capture, selection, TL_EVENT_BIT(TL_EVENT_SAMPLE));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        bool is_taken = event->sample.stack || !event->sample.period;
        uint32_t path =
            tl_profile_path_of_stack(builder, is_taken ? event->sample.stack : TL_STACK_UNSAMPLED);
        add_event(builder, event, path, state, (struct tl_weight){is_taken, event->sample.period});
        timed &= event->sample.period != 0;
        if (is_taken && !profile->period) profile->period = event->sample.period;
    }
    tl_event_walk_free(walk);
    return timed;
}

static void add_waits(struct tl_profile_builder *builder, const struct tl_selection *selection,
                      enum tl_profile_kind kind) {
    const struct tl_capture *capture = builder->profile->capture;
    struct tl_selection touched = *selection;
    touched.overlapping = true;
    struct tl_off_cpu_walk *walk = tl_off_cpu_walk_new(capture, &touched, TL_EVENT_BIT(TL_EVENT_SWITCH));
    for (const struct tl_event *event; (event = tl_off_cpu_walk_next(walk, NULL));) {
        enum tl_profile_state state = TL_STATE_OFF_CPU;
        if (event->off_cpu.reason == TL_SWITCH_BLOCKED) state = TL_STATE_BLOCKED;
        if (event->off_cpu.reason == TL_SWITCH_PREEMPTED) state = TL_STATE_PREEMPTED;
        if (kind == TL_PROFILE_BLOCKED && state != TL_STATE_BLOCKED) continue;
        add_event(builder, event, tl_profile_path_of_stack(builder, event->off_cpu.stack),
                  kind == TL_PROFILE_WALL ? state : TL_STATE_NONE,
                  (struct tl_weight){1, tl_off_cpu_ns(capture, selection, event)});
    }
    tl_off_cpu_walk_free(walk);
}

/* A span's tag is its path. Amounts are ticks until the end. */
struct span_sum {
    struct tl_profile_builder *builder;
    uint64_t unfinished;
};

static uint32_t path_of(const struct tl_walked_span *span) {
    return span ? (uint32_t)span->tag : 0;
}

static void enter(void *context, struct tl_walked_span *span) {
    struct span_sum *sum = context;
    span->tag = tl_profile_path_of_site(sum->builder, path_of(tl_span_parent(span)), span->site);
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct span_sum *sum = context;
    bool is_unfinished = span->ending == TL_SPAN_UNFINISHED;
    uint64_t *values = tl_profile_values(sum->builder, path_of(span), 0, span->thread,
                                         is_unfinished ? TL_STATE_UNFINISHED : TL_STATE_NONE);
    values[COUNT] += !span->resumed;
    values[AMOUNT] += span->self;
    sum->unfinished += is_unfinished;
}

static void settle(void *context, const struct tl_walked_span *span) {
    ((struct span_sum *)context)->unfinished += span->ending == TL_SPAN_UNFINISHED;
}

static void repeat(void *context, uint32_t site, const struct tl_walked_span *top) {
    struct span_sum *sum = context;
    uint32_t thread = top ? top->thread : 0;
    while (top && top->site != site) top = tl_span_parent(top);
    uint32_t path = path_of(top) ? path_of(top) : tl_profile_path_of_site(sum->builder, 0, site);
    tl_profile_values(sum->builder, path, 0, thread, TL_STATE_NONE)[COUNT]++;
}

static void add_spans(struct tl_profile_builder *builder, const struct tl_selection *selection) {
    struct tl_profile *profile = builder->profile;
    struct span_sum sum = {.builder = builder};
    struct tl_span_visitor visitor = {&sum, enter, leave, settle, .repeat = repeat};
    tl_capture_walk_spans(profile->capture, selection, &visitor);
    /* A mark need not nest, so it has no caller. */
    struct tl_event_walk *walk = tl_event_walk_new(profile->capture, selection, TL_EVENT_BIT(TL_EVENT_MARK));
    for (const struct tl_event *mark; (mark = tl_event_walk_next(walk));)
        add_event(builder, mark, tl_profile_path_of_site(builder, 0, mark->note.site), TL_STATE_NONE,
                  (struct tl_weight){1, mark->duration});
    tl_event_walk_free(walk);
    TL_EACH (sample, &profile->samples)
        sample->values[AMOUNT] = tl_capture_ns(profile->capture, sample->values[AMOUNT]);
    if (sum.unfinished)
        tl_warn(&profile->warnings, "%" PRIu64 " %s not finished, so the time of spans is a lower bound",
                sum.unfinished, sum.unfinished == 1 ? "call had" : "calls had");
}

static void add_allocations(struct tl_profile_builder *builder, const struct tl_selection *selection) {
    const struct tl_capture *capture = builder->profile->capture;
    struct tl_heap_use use = tl_heap_use_of(capture, selection);
    TL_EACH (tally, &use.tallies) {
        const struct tl_heap_figures *figures = &tally->figures;
        if (tally->kind == TL_MEMORY_MAPPED || (!figures->allocated.count && !figures->at_peak)) continue;
        uint32_t path =
            tally->type
                ? tl_profile_path_of_site(builder, 0, tally->type)
                : tl_profile_path_of_stack(builder, tl_stack_outside_allocator(capture, tally->stack));
        uint64_t more[] = {figures->allocated.count, figures->allocated.amount, figures->in_use.count,
                           figures->in_use.amount, figures->at_peak};
        uint64_t *values = tl_profile_values(builder, path, tally->process, 0, TL_STATE_NONE);
        for (size_t i = 0; i < TL_COUNT(more); i++) values[i] += more[i];
    }
    TL_RELEASE(&use.tallies);
    const struct tl_heap_figures *sum = &use.sums[TL_MEMORY_NATIVE];
    uint64_t left_out = sum->leaked.amount + sum->unknown.amount - sum->in_use.amount;
    if (left_out)
        tl_warn(&builder->profile->warnings,
                "it is unknown whether %" PRIu64 " bytes were freed, so inuse_space leaves them out",
                left_out);
    if (use.is_partial)
        tl_warn(&builder->profile->warnings,
                "events of the heap are missing, so peak_space is only the most that was seen");
}

static void describe(struct tl_profile *profile, const struct tl_selection *selection,
                     const struct kind *kind) {
    const struct tl_capture *capture = profile->capture;
    profile->types = kind->types;
    while (profile->type_count < TL_PROFILE_MAX_VALUES && kind->types[profile->type_count].name)
        profile->type_count++;
    profile->main_type = AMOUNT;
    profile->period_type = kind->period;
    uint64_t until = TL_MIN(selection->until, tl_capture_length(capture));
    uint64_t since = TL_MIN(selection->since, until);
    uint64_t start = tl_capture_header(capture)->start_unix_ns;
    profile->start_unix_ns = start ? start + tl_capture_ns(capture, since) : 0;
    profile->duration_ns = tl_capture_ns(capture, until - since);
}

static int refuse_empty(const struct tl_capture *capture, const struct tl_selection *selection,
                        enum tl_profile_kind kind, struct tl_error *error) {
    enum tl_flame_weight weight = kind == TL_PROFILE_WALL ? TL_FLAME_SAMPLES : (enum tl_flame_weight)kind;
    if (tl_flame_has_weight(capture, weight) && !tl_selects_all(selection))
        return TL_FAIL(error, ENODATA, "the selection has no %s; widen it", kinds[kind].events);
    return TL_FAIL(error, ENODATA, "the capture has no %s; %s", kinds[kind].events, tl_flame_advice(weight));
}

int tl_profile_of(const struct tl_capture *capture, const struct tl_selection *selection,
                  enum tl_profile_kind kind, struct tl_profile *profile, struct tl_error *error) {
    struct tl_profile_builder builder = tl_profile_begin(profile, capture);
    describe(profile, selection, &kinds[kind]);
    bool is_wall = kind == TL_PROFILE_WALL;
    bool timed = true;
    if (kind == TL_PROFILE_CPU || is_wall)
        timed = add_samples(&builder, selection, is_wall ? TL_STATE_RUNNING : TL_STATE_NONE);
    if (kind == TL_PROFILE_BLOCKED || is_wall) add_waits(&builder, selection, kind);
    if (kind == TL_PROFILE_SPANS) add_spans(&builder, selection);
    if (kind == TL_PROFILE_HEAP) add_allocations(&builder, selection);
    tl_profile_end(&builder);
    if (is_wall && !tl_flame_has_weight(capture, TL_FLAME_SAMPLES))
        tl_warn(&profile->warnings, "the capture has no samples, so wall time is only the time off the CPU");
    if (is_wall && !tl_flame_has_weight(capture, TL_FLAME_BLOCKED))
        tl_warn(&profile->warnings, "the capture has no waits, so wall time is only the time on the CPU");
    if (!timed) {
        profile->type_count = 1;
        profile->main_type = COUNT;
        profile->period_type = profile->types[COUNT];
    }
    if (!timed || !profile->period) profile->period = 1;
    if (profile->samples.count && (timed || !is_wall)) return 0;
    tl_profile_release(profile);
    if (!timed)
        return TL_FAIL(error, ENODATA, "the capture's samples have no period, so it has no wall time");
    return refuse_empty(capture, selection, kind, error);
}

void tl_profile_release(struct tl_profile *profile) {
    tl_stack_functions_release(&profile->functions);
    TL_RELEASE(&profile->places);
    tl_tree_release(&profile->paths);
    TL_RELEASE(&profile->samples);
    tl_warnings_release(&profile->warnings);
}

char *tl_profile_function_name(const struct tl_profile *profile, uint32_t function) {
    const struct tl_stack_function *known = &profile->functions.functions.items[function];
    return *known->name ? tl_stack_function_label(known) : tl_strdup("[unnamed]");
}
