#include "reader/analysis/why/gathering.h"

#include "core/base/text.h"
#include "reader/analysis/waits/off_cpu_walk.h"
#include "reader/analysis/why/absences.h"

/* What a sample stands for in an imported file that does not say. */
enum { USUAL_PERIOD_NS = 1000000 };

static uint64_t overlap(const struct tl_stretch *stretch, uint64_t start, uint64_t end) {
    start = TL_MAX(start, stretch->start);
    end = TL_MIN(end, stretch->end);
    return end - TL_MIN(start, end);
}

static void take_sample(struct tl_gathering *gathering, const struct tl_event *event) {
    struct tl_evidence *evidence = gathering->evidence;
    size_t index = tl_first_stretch_after(gathering, event->time);
    if (index == gathering->stretches.count) return;
    const struct tl_stretch *stretch = &gathering->stretches.items[index];
    if (event->time < stretch->start || stretch->part == TL_PART_UNKNOWN) return;
    tl_move_to_stretch(gathering, stretch);
    uint64_t ns = event->sample.period ? event->sample.period : USUAL_PERIOD_NS;
    enum tl_part part = stretch->part;
    if (part == TL_PART_RUNNING) gathering->sampled_ns[stretch->is_unseen] += event->sample.period;
    if (part == TL_PART_GC && stretch->collector) {
        gathering->ran_beside_ns += ns;
        part = TL_PART_RUNNING;
    }
    /* The time within a watched call has that call's stack already. */
    if (tl_is_known_to_run(stretch) && event->time < gathering->in_call_until) ns = 0;
    if (!event->sample.stack) {
        gathering->stackless[part] += ns;
        evidence->missed_samples += event->sample.period != 0;
        if (part == TL_PART_RUNNING) evidence->unsampled_ns += event->sample.period;
        return;
    }
    evidence->samples++;
    /* On a busy core a thread can miss many ticks. Where it was at the next says little of all that time. */
    if (ns > TL_LONGEST_TICK_NS && tl_capture_switch_resolution_ns(gathering->capture)) {
        gathering->stackless[part] += ns;
        ns = 0;
    }
    tl_place_stackless_time(gathering, event->sample.stack);
    tl_weigh_stack(&evidence->stacks[part], event->sample.stack, (struct tl_weight){1, ns});
}

static void take_wait(struct tl_gathering *gathering, const struct tl_event *event) {
    const tl_stretches *stretches = &gathering->stretches;
    if (event->wait.outcome == TL_WAIT_ONGOING || !event->wait.stack ||
        event->time < gathering->in_call_until)
        return;
    uint64_t end = gathering->in_call_until = tl_event_end(event);
    uint64_t ticks = 0;
    for (size_t i = tl_first_stretch_after(gathering, event->time);
         i < stretches->count && stretches->items[i].start < end; i++)
        if (tl_is_known_to_run(&stretches->items[i]))
            ticks += overlap(&stretches->items[i], event->time, end);
    if (ticks) tl_weigh_stack(&gathering->in_calls, event->wait.stack, (struct tl_weight){0, ticks});
    bool is_on_file = event->wait.kind == TL_WAIT_FILE || event->wait.kind == TL_WAIT_SYNC;
    if (!is_on_file || !*event->wait.name || ticks <= gathering->longest_on_file) return;
    gathering->longest_on_file = ticks;
    gathering->stack_on_file = event->wait.stack;
    tl_free(gathering->evidence->longest_path);
    gathering->evidence->longest_path = tl_strdup(event->wait.name);
}

static void take_wake(struct tl_gathering *gathering, const struct tl_event *event) {
    const struct tl_wake_event *wake = &event->wake;
    if (wake->kind == TL_WAIT_FUTEX &&
        tl_known_futex_use(&gathering->source->uses, wake->stack) == TL_FUTEX_LOCK)
        return;
    gathering->wakes++;
    tl_blocked_times *blocks = &gathering->evidence->blocks;
    if (blocks->count)
        tl_note_gil_handover(gathering->capture, &TL_LAST(blocks), event, gathering->preempted_ticks);
}

static void weigh_running_in_calls(struct tl_gathering *gathering) {
    struct tl_evidence *evidence = gathering->evidence;
    uint64_t on_file_ns = 0;
    TL_EACH (call, &gathering->in_calls.stacks) {
        uint64_t off = tl_stack_weight(&gathering->off_in_calls, call->stack).amount;
        if (call->weight.amount <= off) continue;
        uint64_t ns = tl_capture_ns(gathering->capture, call->weight.amount - off);
        evidence->in_calls_ns += ns;
        tl_weigh_stack(&evidence->stacks[TL_PART_RUNNING], call->stack, (struct tl_weight){0, ns});
        if (call->stack == gathering->stack_on_file) on_file_ns = ns;
    }
    /* The path must not be told beside another call. */
    if (on_file_ns > evidence->in_calls_ns / 2) return;
    tl_free(evidence->longest_path);
    evidence->longest_path = NULL;
}

static void take_events(struct tl_gathering *gathering, const struct tl_selection *selection) {
    uint32_t kinds = TL_EVENT_BIT(TL_EVENT_SAMPLE) | TL_EVENT_BIT(TL_EVENT_SWITCH) |
                     TL_EVENT_BIT(TL_EVENT_WAIT) | TL_EVENT_BIT(TL_EVENT_WAKE);
    struct tl_off_cpu_walk *walk = tl_off_cpu_walk_new(gathering->capture, selection, kinds);
    for (const struct tl_event *event, *wait; (event = tl_off_cpu_walk_next(walk, &wait));) {
        if (event->thread != *selection->threads) continue;
        if (event->kind == TL_EVENT_SAMPLE) take_sample(gathering, event);
        if (event->kind == TL_EVENT_SWITCH) tl_take_switch(gathering, event, wait);
        if (event->kind == TL_EVENT_WAIT) take_wait(gathering, event);
        if (event->kind == TL_EVENT_WAKE) take_wake(gathering, event);
    }
    tl_off_cpu_walk_free(walk);
    tl_settle_blocks(gathering);
    tl_place_stackless_time(gathering, 0);
    weigh_running_in_calls(gathering);
}

/* Converts running sums, so that rounding loses nothing. */
static void convert_parts(struct tl_gathering *gathering) {
    struct tl_evidence *evidence = gathering->evidence;
    uint64_t ticks = 0;
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        ticks += gathering->ticks[part];
        evidence->part_ns[part] = tl_capture_ns(gathering->capture, ticks) - evidence->duration_ns;
        evidence->duration_ns += evidence->part_ns[part];
    }
}

/* Polls of /proc cannot place blocks as short as those of page faults. */
static void count_unaccounted_as_blocked(struct tl_evidence *evidence) {
    const struct tl_stack_weights *sampled = &evidence->stacks[TL_PART_RUNNING];
    double factor = (double)evidence->unaccounted_ns / (double)TL_MAX(sampled->sum.amount, 1U);
    TL_EACH (weighed, &sampled->stacks)
        tl_weigh_stack(&evidence->stacks[TL_PART_BLOCKED], weighed->stack,
                       (struct tl_weight){0, (uint64_t)((double)weighed->weight.amount * factor)});
    evidence->part_ns[TL_PART_RUNNING] -= evidence->unaccounted_ns;
    evidence->part_ns[TL_PART_BLOCKED] += evidence->unaccounted_ns;
}

/* Where there are no switches to go by, or only roughly placed ones, just samples show that the thread ran.
 */
static void doubt_running(const struct tl_gathering *gathering) {
    struct tl_evidence *evidence = gathering->evidence;
    uint64_t running = evidence->part_ns[TL_PART_RUNNING];
    uint64_t unseen = gathering->unseen_ticks == gathering->ticks[TL_PART_RUNNING]
                          ? running
                          : TL_MIN(tl_capture_ns(gathering->capture, gathering->unseen_ticks), running);
    uint64_t seen = running - unseen;
    uint64_t resolution_ns = tl_capture_switch_resolution_ns(gathering->capture);
    uint64_t rough =
        TL_MIN(seen - TL_MIN(seen, gathering->sampled_ns[false]), resolution_ns * evidence->calls);
    unseen -= TL_MIN(unseen, gathering->sampled_ns[true]);
    if (resolution_ns) evidence->unaccounted_ns = seen - TL_MIN(seen, gathering->sampled_ns[false]);
    if (gathering->is_paging && evidence->unaccounted_ns) {
        count_unaccounted_as_blocked(evidence);
        rough = 0;
    }
    if (rough > unseen) evidence->blindness = TL_BLIND_ROUGH;
    evidence->unproven_ns = unseen + rough;
    evidence->part_ns[TL_PART_RUNNING] -= evidence->unproven_ns;
    evidence->part_ns[TL_PART_UNKNOWN] += evidence->unproven_ns;
}

/* Where switches are missing, just samples show that the thread ran on beside a collector. */
static void credit_running_beside(const struct tl_gathering *gathering) {
    uint64_t *part_ns = gathering->evidence->part_ns;
    uint64_t ns = TL_MIN(gathering->ran_beside_ns, part_ns[TL_PART_GC]);
    part_ns[TL_PART_GC] -= ns;
    part_ns[TL_PART_RUNNING] += ns;
}

static struct tl_evidence gather(struct tl_evidence_source *source, const struct tl_finished_call *calls,
                                 size_t count, bool is_paging) {
    const struct tl_capture *capture = source->capture;
    struct tl_evidence evidence = {.calls = count};
    struct tl_gathering gathering = {
        .capture = capture, .source = source, .evidence = &evidence, .is_paging = is_paging};
    gathering.stretches = tl_stretches_of(capture, calls, count, &evidence);
    TL_EACH (stretch, &gathering.stretches) {
        gathering.ticks[stretch->part] += stretch->end - stretch->start;
        gathering.total_ticks += stretch->end - stretch->start;
        if (stretch->part == TL_PART_RUNNING && stretch->is_unseen)
            gathering.unseen_ticks += stretch->end - stretch->start;
    }
    evidence.away_ns = tl_capture_ns(capture, gathering.ticks[TL_PART_UNKNOWN]);
    struct tl_selection selection = tl_selection_of_calls(calls, count);
    selection.index = source->index;
    take_events(&gathering, &selection);
    convert_parts(&gathering);
    doubt_running(&gathering);
    credit_running_beside(&gathering);
    TL_RELEASE(&gathering.stretches);
    tl_stack_weights_release(&gathering.in_calls);
    tl_stack_weights_release(&gathering.off_in_calls);
    tl_map_release(&gathering.ways);
    return evidence;
}

struct tl_evidence tl_evidence_of(struct tl_evidence_source *source, const struct tl_finished_call *calls,
                                  size_t count, bool is_paging) {
    if (!count) return (struct tl_evidence){0};
    uint64_t damaged = tl_capture_health(source->capture).damaged_parts;
    struct tl_evidence evidence = gather(source, calls, count, is_paging);
    if (tl_capture_health(source->capture).damaged_parts == damaged) return evidence;
    /* Damage shows only once it is read, and it leaves gaps. */
    tl_evidence_release(&evidence);
    return gather(source, calls, count, is_paging);
}
