#include "reader/analysis/combined/measuring_cost.h"

#include "core/base/text.h"
#include "core/capture/chunk_reader.h"
#include "core/capture/event_walk.h"
#include "core/capture/span_walk.h"
#include "core/format/tick/meters.h"
#include "core/ring/cost_counters.h"
#include "reader/analysis/common/warnings.h"
#include "reader/analysis/spans/span_stats.h"
#include "reader/analysis/stacks/cpu_time.h"

#include <string.h>

/* Fewer samples than this give no estimate. Finding none is taken to mean less time than this many stand
 * for. */
enum { FEWEST_SAMPLES = 4 };

enum role {
    ROLE_PROGRAM = 1,
    ROLE_KERNEL,
    ROLE_LOADER,
    ROLE_EVALUATION_LOOP,
    ROLE_WRAPPER,   /* tickline's code, but its callees may be the program's work, such as malloc */
    ROLE_RECORDING, /* tickline's code, with all that it calls */
};

static enum role role_of(const struct tl_capture *capture, const struct tl_stack_frame_record *frame) {
    const char *module = tl_capture_module(capture, frame->module)->name, *name = frame->function;
    if (frame->flags & TL_STACK_FRAME_KERNEL) return ROLE_KERNEL;
    if (tl_starts_with(module, "ld-")) return ROLE_LOADER;
    if (!strcmp(name, TL_EVALUATION_LOOP)) return ROLE_EVALUATION_LOOP;
    if (tl_starts_with(module, "libtickline-capture") || tl_starts_with(name, "tickline_reader_") ||
        tl_starts_with(name, "tickline_writer_"))
        return ROLE_PROGRAM;
    if (tl_starts_with(name, "tickline_") || strstr(name, "mono_profiler_raise_") ||
        tl_starts_with(module, "libtickline-python") || tl_starts_with(module, "libtickline-mono"))
        return ROLE_RECORDING;
    return !strcmp(name, "[tickline]") || tl_starts_with(module, "libtickline") ? ROLE_WRAPPER : ROLE_PROGRAM;
}

struct sorter {
    const struct tl_capture *capture;
    struct tl_map roles; /* by stack frame */
};

static enum role innermost_role(struct sorter *sorter, const struct tl_stack_record *stack) {
    enum role role = (enum role)tl_map_get(&sorter->roles, stack->stack_frame);
    if (role) return role;
    role = role_of(sorter->capture, tl_capture_stack_frame(sorter->capture, stack->stack_frame));
    tl_map_set(&sorter->roles, stack->stack_frame, role);
    return role;
}

/* Returns ROLE_RECORDING if a sample with this stack is tickline's cost. When the loader calls tickline, it
 * is to place hooks, which is a pause and is in no call's time. */
static enum role role_of_stack(struct sorter *sorter, uint32_t id) {
    enum { DEEPEST_RECORDING = 48 };
    enum role leaf = ROLE_KERNEL;
    for (int depth = 0; id && depth < DEEPEST_RECORDING;) {
        const struct tl_stack_record *stack = tl_capture_stack(sorter->capture, id);
        enum role role = innermost_role(sorter, stack);
        if (role == ROLE_RECORDING) return role;
        if (leaf == ROLE_WRAPPER && role != ROLE_WRAPPER) return role == ROLE_LOADER ? role : ROLE_RECORDING;
        if (leaf == ROLE_KERNEL) leaf = role;
        depth += role != ROLE_KERNEL;
        id = stack->caller;
    }
    return leaf == ROLE_WRAPPER ? ROLE_RECORDING : leaf;
}

struct evidence {
    struct tl_weight all, ours;
    uint64_t loop_ns, unsampled_ns;
    uint64_t dispatch_ns;
    double loop_share;
};

static void weigh_samples(const struct tl_capture *capture, const struct tl_selection *selection,
                          struct evidence *evidence) {
    struct tl_samples samples = tl_samples_of(capture, selection);
    struct sorter sorter = {.capture = capture};
    if (samples.timed) evidence->all = samples.weights.sum;
    TL_EACH (weighed, &samples.weights.stacks) {
        if (weighed->stack == TL_STACK_UNSAMPLED) evidence->unsampled_ns = weighed->weight.amount;
        if (!samples.timed || weighed->stack >= TL_STACK_UNSAMPLED) continue;
        enum role role = role_of_stack(&sorter, weighed->stack);
        if (role == ROLE_RECORDING) tl_weight_add(&evidence->ours, weighed->weight);
        if (role == ROLE_EVALUATION_LOOP) evidence->loop_ns += weighed->weight.amount;
    }
    tl_map_release(&sorter.roles);
    tl_stack_weights_release(&samples.weights);
}

bool tl_is_cost_counter(const struct tl_counter_record *counter) {
    return tl_starts_with(counter->name, TL_COST_COUNTER_PREFIX);
}

static void read_counters(const struct tl_capture *capture, const struct tl_selection *selection,
                          struct evidence *evidence) {
    bool has_any = false;
    TL_EACH (counter, &tl_capture_catalog(capture)->counters) has_any |= tl_is_cost_counter(counter);
    if (!has_any) return;
    struct tl_map totals = {0}; /* by counter: one more than its last reading */
    struct tl_selection so_far = {.until = selection->until};
    struct tl_event_walk *walk = tl_event_walk_new(capture, &so_far, TL_EVENT_BIT(TL_EVENT_COUNTER));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        const char *name = tl_capture_counter(capture, event->counter.id)->name;
        union tl_number value = event->counter.value;
        if (!strcmp(name, TL_LOOP_SHARE_COUNTER) && value.real > 0 && value.real < 1)
            evidence->loop_share = value.real;
        if (strcmp(name, TL_DISPATCH_COUNTER) != 0) continue;
        uint64_t before = tl_map_get(&totals, event->counter.id), total = value.bits + 1;
        if (total <= before) continue;
        tl_map_set(&totals, event->counter.id, total);
        if (before && tl_selects_time(selection, event->time) && tl_selects_thread(selection, event->thread))
            evidence->dispatch_ns += total - before;
    }
    tl_event_walk_free(walk);
    tl_map_release(&totals);
}

static bool is_meter(const char *name) {
    for (enum tl_span_meter meter = 0; meter < TL_SPAN_METERS; meter++)
        if (!strcmp(name, tl_span_meter_name(meter))) return true;
    return false;
}

/* Whether the capture has meter costs, if `meters`, or else arguments. Unlike the values that a program sets,
 * these have no source file. */
static bool has_kept(const struct tl_capture *capture, bool meters) {
    TL_EACH (site, &tl_capture_catalog(capture)->sites)
        if (site->use == TL_LABEL_VALUE && !*site->file && is_meter(site->name) == meters) return true;
    return false;
}

static void add_reading(void *ticks, uint32_t thread, enum tl_pause_reason reason, uint64_t start,
                        uint64_t end) {
    (void)thread;
    if (reason == TL_PAUSE_READING) *(uint64_t *)ticks += end - start;
}

static uint64_t time_meters(const struct tl_capture *capture, const struct tl_selection *selection) {
    uint64_t ticks = 0;
    if (has_kept(capture, true))
        tl_capture_walk_spans(capture, selection, &(struct tl_span_visitor){&ticks, .pause = add_reading});
    return tl_capture_ns(capture, ticks);
}

static struct tl_measuring_cost cost_of_kept(const struct tl_capture *capture,
                                             const struct tl_selection *selection, uint64_t calls) {
    struct evidence evidence = {0};
    weigh_samples(capture, selection, &evidence);
    read_counters(capture, selection, &evidence);
    struct tl_measuring_cost cost = {.meters_ns = time_meters(capture, selection)};
    uint64_t clock_ns = tl_measuring_cost_ns(capture, calls);
    uint64_t sampled_ns = evidence.ours.amount;
    /* Samples may be unable to see tickline's system calls. Those of meters are timed, but not those that
     * copy an argument or name a file. */
    uint64_t unseen_meters_ns =
        TL_MIN(cost.meters_ns - TL_MIN(cost.meters_ns, sampled_ns), evidence.unsampled_ns);
    sampled_ns += unseen_meters_ns;
    bool may_hide_more =
        has_kept(capture, false) || tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_IO));
    uint64_t hidden_ns = may_hide_more ? evidence.unsampled_ns - unseen_meters_ns : 0;
    uint64_t interpreter_ns =
        evidence.dispatch_ns + (uint64_t)((double)evidence.loop_ns * evidence.loop_share);
    uint64_t least_ns = clock_ns + cost.meters_ns + interpreter_ns;
    cost.ns = least_ns;
    if (!evidence.all.count) return cost;

    uint64_t doubt_ns = FEWEST_SAMPLES * (evidence.all.amount / evidence.all.count);
    /* Samples cannot recognise tickline's code inside a stripped program, and timers miss some programs. */
    if (sampled_ns + doubt_ns < clock_ns / 3) return cost;
    if (hidden_ns > TL_MAX(sampled_ns / 2, doubt_ns)) {
        cost.ns = TL_MAX(sampled_ns + interpreter_ns, least_ns);
        return cost;
    }
    if (sampled_ns + interpreter_ns < doubt_ns) {
        cost.basis = TL_COST_SMALL;
        cost.most_ns = TL_MAX(sampled_ns + interpreter_ns, least_ns) + doubt_ns;
        return cost;
    }
    cost.basis = TL_COST_MEASURED;
    cost.ns = sampled_ns + interpreter_ns;
    return cost;
}

/* A flight recording has the calls of the whole run, but samples of the kept parts alone. */
struct tl_measuring_cost tl_measuring_cost_of(const struct tl_capture *capture,
                                              const struct tl_selection *selection, uint64_t calls) {
    struct tl_chunk_run totals = tl_capture_chunks(capture, TL_CHUNK_TOTALS);
    if (totals.begin == totals.end || !tl_selects_all(selection) || !calls)
        return cost_of_kept(capture, selection, calls);
    struct tl_selection kept = {.until = UINT64_MAX - 1};
    struct tl_span_stats stats = tl_span_stats_of(capture, &kept);
    struct tl_measuring_cost cost = cost_of_kept(capture, &kept, stats.calls);
    if (cost.basis == TL_COST_MEASURED && stats.calls)
        cost.ns = (uint64_t)((double)cost.ns * (double)calls / (double)stats.calls);
    else if (stats.calls < calls)
        cost = (struct tl_measuring_cost){.ns = TL_MAX(cost.ns, tl_measuring_cost_ns(capture, calls))};
    tl_span_stats_release(&stats);
    return cost;
}
