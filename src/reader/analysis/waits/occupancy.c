#include "reader/analysis/waits/occupancy.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/format/tick/event_schema.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The margin holds the samples of a run that has no switch nearby, and the whole of most polls. */
    MARGIN_NS = 30 * TL_NS_PER_MS,
    MOST_RUNS = 1 << 20,
    MOST_EVENTS = 1 << 17,
    LONGEST_NAME = 255,
};

struct survey {
    const struct tl_capture *capture;
    const tl_intervals *times;
    const struct tl_map *cpus;
    uint64_t margin, since;
    bool is_exact;
    tl_gaps gaps; /* of switches: sorted, and each `until` is the latest so far */
    /* Each thread's run whose end has not been seen. It lasts at least until its `end`. */
    TL_ARRAY(struct tl_cpu_run) open_runs;
    struct tl_map places; /* by thread: one more than the index of its open run */
    struct tl_occupancy occupancy;
};

uint64_t tl_switch_resolution(const struct tl_capture *capture) {
    return tl_capture_ticks(capture, tl_capture_switch_resolution_ns(capture));
}

struct tl_selection tl_select_around(const tl_intervals *times, uint64_t margin) {
    return (struct tl_selection){.since = tl_time_before(times->items[0].start, margin),
                                 .until = tl_time_after(TL_LAST(times).end, margin),
                                 .overlapping = true};
}

static int by_cpu_and_end(const void *left, const void *right) {
    const struct tl_cpu_run *a = left, *b = right;
    if (a->cpu != b->cpu) return TL_COMPARE(a->cpu, b->cpu);
    return a->end != b->end ? TL_COMPARE(a->end, b->end) : TL_COMPARE(b->start, a->start);
}

void tl_cpu_runs_settle(tl_cpu_runs *runs) {
    TL_SORT(runs, by_cpu_and_end);
    size_t kept = 0;
    TL_EACH (run, runs) {
        if (kept && runs->items[kept - 1].cpu == run->cpu)
            run->start = TL_MAX(run->start, runs->items[kept - 1].end);
        if (run->start < run->end) runs->items[kept++] = *run;
    }
    runs->count = kept;
}

size_t tl_cpu_runs_find(const tl_cpu_runs *runs, uint32_t cpu, uint64_t time) {
    return TL_FIRST_WHERE(i, runs->count,
                          runs->items[i].cpu == cpu ? runs->items[i].end > time : runs->items[i].cpu > cpu);
}

static bool is_near(const struct survey *survey, uint64_t start, uint64_t end) {
    const tl_intervals *times = survey->times;
    size_t at = TL_FIRST_WHERE(i, times->count, times->items[i].end > tl_time_before(start, survey->margin));
    return at < times->count && times->items[at].start < tl_time_after(end, survey->margin);
}

static void add_run(const struct survey *survey, tl_cpu_runs *runs, struct tl_cpu_run run) {
    if (run.start < run.end && runs->count < MOST_RUNS && tl_map_get(survey->cpus, run.cpu) &&
        is_near(survey, run.start, run.end))
        TL_PUSH(runs, run);
}

static int by_since(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_gap_record *)left)->since,
                      ((const struct tl_gap_record *)right)->since);
}

static tl_gaps sorted_gaps(const struct tl_capture *capture) {
    tl_gaps gaps = tl_capture_switch_gaps(capture);
    TL_SORT(&gaps, by_since);
    for (size_t i = 1; i < gaps.count; i++)
        gaps.items[i].until = TL_MAX(gaps.items[i].until, gaps.items[i - 1].until);
    return gaps;
}

/* A thread may have left the CPU in a gap, so only the part of its run after the last gap is certain. */
static void add_exact_run(struct survey *survey, struct tl_cpu_run run) {
    size_t after = TL_FIRST_WHERE(i, survey->gaps.count, survey->gaps.items[i].since >= run.end);
    if (after) run.start = TL_MAX(run.start, survey->gaps.items[after - 1].until);
    add_run(survey, &survey->occupancy.exact, run);
}

/* The walk gives every switch that overlaps its range, so a thread has run from the start of that range until
 * its first one. */
static struct tl_cpu_run *open_run_of(struct survey *survey, uint32_t thread) {
    size_t place = tl_map_get(&survey->places, thread);
    if (place) return &survey->open_runs.items[place - 1];
    uint64_t followed_from = tl_time_before(tl_capture_thread(survey->capture, thread)->followed_from, 1);
    TL_PUSH(&survey->open_runs,
            (struct tl_cpu_run){.start = TL_MAX(survey->since, followed_from), .thread = thread});
    tl_map_set(&survey->places, thread, survey->open_runs.count);
    return &TL_LAST(&survey->open_runs);
}

static bool has_exact_switches(const struct survey *survey, const struct tl_event *event) {
    uint64_t followed_from = tl_capture_thread(survey->capture, event->thread)->followed_from;
    return survey->is_exact && followed_from &&
           (event->kind != TL_EVENT_SAMPLE || event->time >= followed_from - 1);
}

static void take_switch(struct survey *survey, const struct tl_event *event) {
    if (!has_exact_switches(survey, event)) return;
    const struct tl_switch_event *off_cpu = &event->off_cpu;
    struct tl_cpu_run *run = open_run_of(survey, event->thread);
    add_exact_run(survey, (struct tl_cpu_run){run->start, event->time, off_cpu->left_cpu, event->thread});
    uint64_t end = tl_event_end(event);
    if (strcmp(off_cpu->next_name, TL_HOST_NAME) == 0)
        add_exact_run(survey, (struct tl_cpu_run){event->time, end, off_cpu->left_cpu, 0});
    *run = (struct tl_cpu_run){end, end, off_cpu->resumed_cpu, event->thread};
}

static void take_sample(struct survey *survey, const struct tl_event *event) {
    if (!event->thread) return;
    if (has_exact_switches(survey, event)) {
        struct tl_cpu_run *run = open_run_of(survey, event->thread);
        run->end = event->time;
        run->cpu = event->sample.cpu;
        return;
    }
    /* The kernel's timer jitters, so each sample reaches a little beyond half of its period. */
    uint64_t reach = tl_capture_ticks(survey->capture, event->sample.period / 8 * 5);
    add_run(survey, &survey->occupancy.sampled,
            (struct tl_cpu_run){tl_time_before(event->time, reach), tl_time_after(event->time, reach),
                                event->sample.cpu, event->thread});
}

static void take_contention(struct survey *survey, const struct tl_event *event) {
    const struct tl_contention_event *contention = &event->contention;
    struct tl_occupancy *occupancy = &survey->occupancy;
    uint64_t end = tl_event_end(event);
    if (contention->kind >= TL_CONTENTION_KINDS ||
        (contention->kind == TL_CONTENTION_THREAD && !event->thread))
        return;
    if (contention->kind == TL_CONTENTION_THREAD && has_exact_switches(survey, event)) {
        add_exact_run(survey, (struct tl_cpu_run){event->time, end, contention->cpu, event->thread});
        return;
    }
    bool is_quota = contention->kind == TL_CONTENTION_QUOTA;
    if ((!is_quota && !tl_map_get(survey->cpus, contention->cpu)) || !is_near(survey, event->time, end) ||
        occupancy->quotas.count + occupancy->shares.count >= MOST_EVENTS)
        return;
    struct tl_event copy = *event;
    copy.contention.name = tl_strndup(contention->name, strnlen(contention->name, LONGEST_NAME));
    TL_PUSH(is_quota ? &occupancy->quotas : &occupancy->shares, copy);
}

struct tl_occupancy tl_occupancy_of(const struct tl_capture *capture, const tl_intervals *times,
                                    const struct tl_map *cpus) {
    struct survey survey = {.capture = capture,
                            .times = times,
                            .cpus = cpus,
                            .margin = tl_capture_ticks(capture, MARGIN_NS),
                            .is_exact = !tl_switch_resolution(capture),
                            .gaps = sorted_gaps(capture)};
    struct tl_selection selection = tl_select_around(times, survey.margin);
    survey.since = selection.since;
    uint32_t kinds = TL_EVENT_BIT(TL_EVENT_CONTENTION);
    if (cpus->count) kinds |= TL_EVENT_BIT(TL_EVENT_SWITCH) | TL_EVENT_BIT(TL_EVENT_SAMPLE);
    struct tl_event_walk *walk = tl_event_walk_new(capture, &selection, kinds);
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        if (event->kind == TL_EVENT_SWITCH) take_switch(&survey, event);
        if (event->kind == TL_EVENT_SAMPLE) take_sample(&survey, event);
        if (event->kind == TL_EVENT_CONTENTION) take_contention(&survey, event);
    }
    tl_event_walk_free(walk);
    /* A capture that is still being written lacks the switches that have not ended, so a run that no switch
     * ends is trusted only as far as its last sample. */
    TL_EACH (run, &survey.open_runs) add_exact_run(&survey, *run);
    tl_cpu_runs_settle(&survey.occupancy.exact);
    tl_cpu_runs_settle(&survey.occupancy.sampled);
    TL_RELEASE(&survey.open_runs);
    TL_RELEASE(&survey.gaps);
    tl_map_release(&survey.places);
    return survey.occupancy;
}

void tl_occupancy_release(struct tl_occupancy *occupancy) {
    TL_EACH (event, &occupancy->quotas) tl_event_release_data(event);
    TL_EACH (event, &occupancy->shares) tl_event_release_data(event);
    TL_RELEASE(&occupancy->quotas);
    TL_RELEASE(&occupancy->shares);
    TL_RELEASE(&occupancy->exact);
    TL_RELEASE(&occupancy->sampled);
}
