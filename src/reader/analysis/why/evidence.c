#include "reader/analysis/why/evidence.h"

#include "core/capture/event_walk.h"
#include "reader/analysis/why/stretches.h"

/* What a sample stands for in an imported file that does not say. */
enum { USUAL_PERIOD_NS = 1000000 };

struct gathering {
    const struct tl_capture *capture;
    struct tl_evidence *evidence;
    tl_stretches stretches;
    size_t next;        /* the first stretch that is not over */
    uint64_t off_until; /* so that overlapping switches count once */
    uint64_t ticks[TL_PARTS];
    uint64_t unseen_ticks;  /* the running ticks in which switches may be missing */
    uint64_t sampled_ns[2]; /* sampled running time: [0] where switches are known, [1] where not */

    size_t call;
    uint32_t last_stack;          /* of the latest sample in that call, or 0 */
    uint64_t stackless[TL_PARTS]; /* nanoseconds since then */
};

/* Shares the time that has no stack between the last sample and the one that follows, which may be 0. */
static void place_stackless_time(struct gathering *gathering, uint32_t next_stack) {
    uint32_t before = gathering->last_stack ? gathering->last_stack : next_stack;
    uint32_t after = next_stack ? next_stack : before;
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        uint64_t ns = gathering->stackless[part];
        if (!ns) continue;
        tl_weigh_stack(&gathering->evidence->stacks[part], before, (struct tl_weight){0, ns / 2});
        tl_weigh_stack(&gathering->evidence->stacks[part], after, (struct tl_weight){0, ns - ns / 2});
        gathering->stackless[part] = 0;
    }
    gathering->last_stack = next_stack;
}

static void move_to(struct gathering *gathering, const struct tl_stretch *stretch) {
    if (stretch->call != gathering->call) place_stackless_time(gathering, 0);
    gathering->call = stretch->call;
}

static void take_sample(struct gathering *gathering, const struct tl_event *event) {
    struct tl_evidence *evidence = gathering->evidence;
    const struct tl_stretch *stretch = &gathering->stretches.items[gathering->next];
    if (event->time < stretch->start || stretch->part == TL_PART_UNKNOWN) return;
    move_to(gathering, stretch);
    uint64_t ns = event->sample.period ? event->sample.period : USUAL_PERIOD_NS;
    if (stretch->part == TL_PART_RUNNING) gathering->sampled_ns[stretch->is_unseen] += event->sample.period;
    if (!event->sample.stack) {
        gathering->stackless[stretch->part] += ns;
        evidence->missed_samples += event->sample.period != 0;
        if (stretch->part == TL_PART_RUNNING) evidence->unsampled_ns += event->sample.period;
        return;
    }
    evidence->samples++;
    place_stackless_time(gathering, event->sample.stack);
    tl_weigh_stack(&evidence->stacks[stretch->part], event->sample.stack, (struct tl_weight){1, ns});
}

static enum tl_part part_of(enum tl_switch_reason reason) {
    if (reason == TL_SWITCH_BLOCKED) return TL_PART_BLOCKED;
    return reason == TL_SWITCH_PREEMPTED ? TL_PART_PREEMPTED : TL_PART_UNKNOWN;
}

static void take_switch(struct gathering *gathering, const struct tl_event *event) {
    uint64_t start = TL_MAX(event->time, gathering->off_until);
    uint64_t end = event->time + TL_MIN(event->duration, UINT64_MAX - event->time);
    if (start >= end) return;
    gathering->off_until = end;
    enum tl_part why = part_of(event->off_cpu.reason);
    for (size_t i = gathering->next; i < gathering->stretches.count; i++) {
        const struct tl_stretch *stretch = &gathering->stretches.items[i];
        if (stretch->start >= end) break;
        if (stretch->end <= start || stretch->part == TL_PART_UNKNOWN) continue;
        move_to(gathering, stretch);
        uint64_t ticks = TL_MIN(end, stretch->end) - TL_MAX(start, stretch->start);
        uint64_t ns = tl_capture_ns(gathering->capture, ticks);
        enum tl_part part = stretch->part == TL_PART_RUNNING ? why : stretch->part;
        if (stretch->part == TL_PART_RUNNING) {
            gathering->ticks[TL_PART_RUNNING] -= ticks;
            if (stretch->is_unseen) gathering->unseen_ticks -= ticks;
            if (strcmp(event->off_cpu.next_name, TL_HOST_NAME) == 0) gathering->evidence->stolen_ns += ns;
            gathering->ticks[part] += ticks;
            gathering->evidence->stays[part]++;
        }
        if (why == TL_PART_PREEMPTED)
            gathering->stackless[part] += ns;
        else
            tl_weigh_stack(&gathering->evidence->stacks[part], event->off_cpu.stack,
                           (struct tl_weight){1, ns});
    }
}

static void take_events(struct gathering *gathering, const struct tl_selection *selection) {
    struct tl_event_walk *walk = tl_event_walk_new(
        gathering->capture, selection, TL_EVENT_BIT(TL_EVENT_SAMPLE) | TL_EVENT_BIT(TL_EVENT_SWITCH));
    const tl_stretches *stretches = &gathering->stretches;
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        while (gathering->next < stretches->count && stretches->items[gathering->next].end <= event->time)
            gathering->next++;
        if (gathering->next == stretches->count) break;
        if (event->thread != *selection->threads) continue;
        if (event->kind == TL_EVENT_SAMPLE)
            take_sample(gathering, event);
        else
            take_switch(gathering, event);
    }
    tl_event_walk_free(walk);
    place_stackless_time(gathering, 0);
}

/* Converts running sums, so that rounding loses nothing. */
static void convert_parts(struct gathering *gathering) {
    struct tl_evidence *evidence = gathering->evidence;
    uint64_t ticks = 0;
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        ticks += gathering->ticks[part];
        evidence->part_ns[part] = tl_capture_ns(gathering->capture, ticks) - evidence->duration_ns;
        evidence->duration_ns += evidence->part_ns[part];
    }
}

/* Where there are no switches to go by, or only roughly placed ones, just samples show that the thread ran.
 */
static void doubt_running(const struct gathering *gathering) {
    struct tl_evidence *evidence = gathering->evidence;
    uint64_t running = evidence->part_ns[TL_PART_RUNNING];
    uint64_t unseen = gathering->unseen_ticks == gathering->ticks[TL_PART_RUNNING]
                          ? running
                          : TL_MIN(tl_capture_ns(gathering->capture, gathering->unseen_ticks), running);
    uint64_t seen = running - unseen;
    const struct tl_progress_record *switches = tl_capture_progress(gathering->capture, TL_SOURCE_SWITCHES);
    uint64_t rough = TL_MIN(seen - TL_MIN(seen, gathering->sampled_ns[false]),
                            switches ? switches->resolution_ns * evidence->calls : 0);
    unseen -= TL_MIN(unseen, gathering->sampled_ns[true]);
    if (rough > unseen) evidence->blindness = TL_BLIND_ROUGH;
    evidence->unproven_ns = unseen + rough;
    evidence->part_ns[TL_PART_RUNNING] -= evidence->unproven_ns;
    evidence->part_ns[TL_PART_UNKNOWN] += evidence->unproven_ns;
}

static struct tl_evidence gather(const struct tl_capture *capture, const struct tl_finished_call *calls,
                                 size_t count) {
    struct tl_evidence evidence = {.calls = count};
    struct gathering gathering = {.capture = capture, .evidence = &evidence};
    gathering.stretches = tl_stretches_of(capture, calls, count, &evidence);
    TL_EACH (stretch, &gathering.stretches) {
        gathering.ticks[stretch->part] += stretch->end - stretch->start;
        if (stretch->part == TL_PART_RUNNING && stretch->is_unseen)
            gathering.unseen_ticks += stretch->end - stretch->start;
    }
    evidence.away_ns = tl_capture_ns(capture, gathering.ticks[TL_PART_UNKNOWN]);
    struct tl_selection selection = tl_selection_of_calls(calls, count);
    take_events(&gathering, &selection);
    convert_parts(&gathering);
    doubt_running(&gathering);
    TL_RELEASE(&gathering.stretches);
    return evidence;
}

struct tl_evidence tl_evidence_of(const struct tl_capture *capture, const struct tl_finished_call *calls,
                                  size_t count) {
    if (!count) return (struct tl_evidence){0};
    uint64_t damaged = tl_capture_health(capture).damaged_parts;
    struct tl_evidence evidence = gather(capture, calls, count);
    if (tl_capture_health(capture).damaged_parts == damaged) return evidence;
    /* Damage shows only once it is read, and it leaves gaps. */
    tl_evidence_release(&evidence);
    return gather(capture, calls, count);
}

void tl_evidence_release(struct tl_evidence *evidence) {
    for (enum tl_part part = 0; part < TL_PARTS; part++) tl_stack_weights_release(&evidence->stacks[part]);
    TL_RELEASE(&evidence->children);
    tl_map_release(&evidence->child_places);
}
