#include "reader/analysis/why/gathering.h"

#include "core/base/text.h"
#include "reader/analysis/waits/off_cpu_walk.h"
#include "reader/analysis/why/stretches.h"
#include "reader/analysis/why/way.h"

/* What a sample stands for in an imported file that does not say. */
enum { USUAL_PERIOD_NS = 1000000 };
enum { MOST_LISTED = 1 << 17 };

struct gathering {
    const struct tl_capture *capture;
    struct tl_evidence_source *source;
    struct tl_evidence *evidence;
    bool is_paging;
    tl_stretches stretches;
    uint64_t off_until; /* so that overlapping switches count once */
    uint64_t ticks[TL_PARTS], total_ticks;
    uint64_t unseen_ticks;  /* the running ticks in which switches may be missing */
    uint64_t sampled_ns[2]; /* sampled running time: [0] where switches are known, [1] where not */
    uint64_t ran_beside_ns; /* sampled during another thread's collection, where switches are missing */
    uint64_t preempted_ticks, wakes; /* so far */
    struct tl_map ways;              /* from a stack to 1 more than its tl_way */

    /* The ticks within watched calls, and how many of them were off the CPU. */
    struct tl_stack_weights in_calls, off_in_calls;
    uint64_t in_call_until, longest_on_file;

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

static size_t first_stretch_after(const struct gathering *gathering, uint64_t time) {
    return TL_FIRST_WHERE(i, gathering->stretches.count, gathering->stretches.items[i].end > time);
}

static uint64_t overlap(const struct tl_stretch *stretch, uint64_t start, uint64_t end) {
    start = TL_MAX(start, stretch->start);
    end = TL_MIN(end, stretch->end);
    return end - TL_MIN(start, end);
}

static bool is_known_to_run(const struct tl_stretch *stretch) {
    return stretch->part == TL_PART_RUNNING && !stretch->is_unseen;
}

static void take_sample(struct gathering *gathering, const struct tl_event *event) {
    struct tl_evidence *evidence = gathering->evidence;
    size_t index = first_stretch_after(gathering, event->time);
    if (index == gathering->stretches.count) return;
    const struct tl_stretch *stretch = &gathering->stretches.items[index];
    if (event->time < stretch->start || stretch->part == TL_PART_UNKNOWN) return;
    move_to(gathering, stretch);
    uint64_t ns = event->sample.period ? event->sample.period : USUAL_PERIOD_NS;
    enum tl_part part = stretch->part;
    if (part == TL_PART_RUNNING) gathering->sampled_ns[stretch->is_unseen] += event->sample.period;
    if (part == TL_PART_GC && stretch->collector) {
        gathering->ran_beside_ns += ns;
        part = TL_PART_RUNNING;
    }
    /* The time within a watched call has that call's stack already. */
    if (is_known_to_run(stretch) && event->time < gathering->in_call_until) ns = 0;
    if (!event->sample.stack) {
        gathering->stackless[part] += ns;
        evidence->missed_samples += event->sample.period != 0;
        if (part == TL_PART_RUNNING) evidence->unsampled_ns += event->sample.period;
        return;
    }
    evidence->samples++;
    place_stackless_time(gathering, event->sample.stack);
    tl_weigh_stack(&evidence->stacks[part], event->sample.stack, (struct tl_weight){1, ns});
}

static const char *keep_name(struct tl_evidence *evidence, const char *name) {
    if (!*name) return "";
    if (!evidence->names.count || strcmp(TL_LAST(&evidence->names), name) != 0)
        TL_PUSH(&evidence->names, tl_strdup(name));
    return TL_LAST(&evidence->names);
}

static void take_wait(struct gathering *gathering, const struct tl_event *event) {
    const tl_stretches *stretches = &gathering->stretches;
    if (event->wait.outcome == TL_WAIT_ONGOING || !event->wait.stack ||
        event->time < gathering->in_call_until)
        return;
    uint64_t end = gathering->in_call_until = tl_event_end(event);
    uint64_t ticks = 0;
    for (size_t i = first_stretch_after(gathering, event->time);
         i < stretches->count && stretches->items[i].start < end; i++)
        if (is_known_to_run(&stretches->items[i])) ticks += overlap(&stretches->items[i], event->time, end);
    if (ticks) tl_weigh_stack(&gathering->in_calls, event->wait.stack, (struct tl_weight){0, ticks});
    bool is_on_file = event->wait.kind == TL_WAIT_FILE || event->wait.kind == TL_WAIT_SYNC;
    if (!is_on_file || !*event->wait.name || ticks <= gathering->longest_on_file) return;
    gathering->longest_on_file = ticks;
    tl_free(gathering->evidence->longest_path);
    gathering->evidence->longest_path = tl_strdup(event->wait.name);
}

static void take_wake(struct gathering *gathering, const struct tl_wake_event *wake) {
    gathering->wakes += wake->kind != TL_WAIT_FUTEX ||
                        tl_known_futex_use(&gathering->source->uses, wake->stack) != TL_FUTEX_LOCK;
}

static bool has_room(const struct gathering *gathering, size_t count, uint64_t ticks) {
    return count < MOST_LISTED || ticks > gathering->total_ticks / MOST_LISTED;
}

/* The thread was off the CPU for this part of one stretch. */
struct absence {
    const struct tl_stretch *stretch;
    const struct tl_event *event, *wait;
    uint64_t start, end;
    bool is_first; /* of that switch's parts */
};

static void count_absence(struct gathering *gathering, const struct absence *absence, enum tl_part part) {
    const struct tl_stretch *stretch = absence->stretch;
    uint64_t ticks = absence->end - absence->start;
    if (part == stretch->part) return;
    gathering->ticks[stretch->part] -= ticks;
    gathering->ticks[part] += ticks;
    gathering->evidence->stays[part] += absence->is_first && part != TL_PART_GC;
    if (stretch->part == TL_PART_RUNNING && stretch->is_unseen) gathering->unseen_ticks -= ticks;
    if (absence->wait && is_known_to_run(stretch))
        tl_weigh_stack(&gathering->off_in_calls, absence->wait->wait.stack, (struct tl_weight){0, ticks});
}

static bool switches_decide(const struct tl_stretch *stretch) {
    return stretch->part == TL_PART_RUNNING || (stretch->part == TL_PART_GC && stretch->is_paused);
}

static void take_preemption(struct gathering *gathering, const struct absence *absence) {
    struct tl_evidence *evidence = gathering->evidence;
    const struct tl_switch_event *off_cpu = &absence->event->off_cpu;
    enum tl_part part = switches_decide(absence->stretch) ? TL_PART_PREEMPTED : absence->stretch->part;
    uint64_t ticks = absence->end - absence->start;
    uint64_t ns = tl_capture_ns(gathering->capture, ticks);
    count_absence(gathering, absence, part);
    gathering->preempted_ticks += ticks;
    const struct tl_wait_event *wait = absence->wait ? &absence->wait->wait : NULL;
    uint32_t stack = !wait ? 0 : off_cpu->stack ? off_cpu->stack : wait->stack;
    if (stack)
        tl_weigh_stack(&evidence->stacks[part], stack, (struct tl_weight){0, ns});
    else
        gathering->stackless[part] += ns;
    if (part != TL_PART_PREEMPTED) return;
    if (strcmp(off_cpu->next_name, TL_HOST_NAME) == 0) evidence->stolen_ns += ns;
    if (wait) evidence->late_ns += ns;
    if (stack && evidence->blocks.count && TL_LAST(&evidence->blocks).end == absence->start &&
        TL_LAST(&evidence->blocks).wait.stack == stack)
        TL_LAST(&evidence->blocks).lateness = ticks;
    if (wait && wait->late && wait->kind == TL_WAIT_SOCKET) evidence->late_by_socket_ns += ns;
    if (has_room(gathering, evidence->preemptions.count, ticks))
        TL_PUSH(&evidence->preemptions, (struct tl_interval){absence->start, absence->end});
}

/* Whether a thread that was blocked during another's collection waited for it. */
static bool waited_for_collector(struct gathering *gathering, const struct tl_block *block) {
    const struct tl_wait_event *wait = &block->wait;
    if (!block->is_watched) {
        uint64_t known = tl_map_get(&gathering->ways, wait->stack);
        if (!known)
            tl_map_set(&gathering->ways, wait->stack,
                       known = tl_way_of_stack(gathering->capture, wait->stack) + 1U);
        return known - 1 == TL_WAY_UNKNOWN || known - 1 == TL_WAY_LOCK || known - 1 == TL_WAY_THREAD;
    }
    if (wait->kind != TL_WAIT_FUTEX && wait->kind != TL_WAIT_SIGNAL) return false;
    if (wait->outcome == TL_WAIT_TIMED_OUT) return false;
    return !wait->waker || !block->collector || wait->waker == block->collector;
}

static void weigh_block(struct gathering *gathering, const struct tl_block *block, enum tl_part part) {
    struct tl_evidence *evidence = gathering->evidence;
    uint64_t ns = tl_capture_ns(gathering->capture, block->end - block->start);
    if (part == TL_PART_BLOCKED && !block->is_watched) {
        evidence->unwatched_ns += ns;
        evidence->unwatched_stays += block->is_first;
    }
    if (gathering->is_paging && !block->is_watched && !block->wait.stack)
        gathering->stackless[part] += ns;
    else
        tl_weigh_stack(&evidence->stacks[part], block->wait.stack, (struct tl_weight){block->is_first, ns});
}

static struct tl_block block_of(const struct gathering *gathering, const struct absence *absence) {
    struct tl_block block = {.start = absence->start,
                             .end = absence->end,
                             .thread = absence->event->thread,
                             .collector = absence->stretch->collector,
                             .is_paused = absence->stretch->is_paused,
                             .is_watched = absence->wait,
                             .is_first = absence->is_first,
                             .wait = {.name = ""},
                             .preempted_before = gathering->preempted_ticks,
                             .wakes_before = gathering->wakes};
    if (absence->wait) {
        block.wait = absence->wait->wait;
        block.woken = tl_event_end(absence->wait) - TL_MIN(block.wait.late, absence->wait->duration);
    }
    if (absence->event->off_cpu.stack) block.wait.stack = absence->event->off_cpu.stack;
    return block;
}

static void take_block(struct gathering *gathering, const struct absence *absence) {
    struct tl_evidence *evidence = gathering->evidence;
    struct tl_block block = block_of(gathering, absence);
    enum tl_part part = absence->stretch->part;
    if (switches_decide(absence->stretch))
        part = absence->event->off_cpu.reason == TL_SWITCH_BLOCKED ? TL_PART_BLOCKED : TL_PART_UNKNOWN;
    block.is_for_gc = block.is_paused && waited_for_collector(gathering, &block);
    if (block.is_for_gc) part = TL_PART_GC;
    count_absence(gathering, absence, part);

    bool is_wanted = part == TL_PART_BLOCKED || block.is_for_gc;
    bool is_listed = is_wanted && has_room(gathering, evidence->blocks.count, block.end - block.start);
    if (is_listed) {
        block.wait.name = keep_name(evidence, block.wait.name);
        TL_PUSH(&evidence->blocks, block);
    } else if (part == TL_PART_BLOCKED) {
        evidence->unlisted_ns += tl_capture_ns(gathering->capture, block.end - block.start);
    }
    if (!is_listed || !block.is_paused) weigh_block(gathering, &block, part);
}

/* A thread that is late from one try of a wait has lost nothing by that, so it was still waiting. */
static void count_lateness_of_tries_as_blocked(struct gathering *gathering) {
    struct tl_evidence *evidence = gathering->evidence;
    tl_intervals *preemptions = &evidence->preemptions;
    size_t next = 0;
    size_t kept = 0;
    TL_EACH (block, &evidence->blocks) {
        if (!block->is_retried || !block->lateness) continue;
        for (; next < preemptions->count && preemptions->items[next].start <= block->end; next++)
            if (preemptions->items[next].start < block->end)
                preemptions->items[kept++] = preemptions->items[next];
        uint64_t ns = tl_capture_ns(gathering->capture, block->lateness);
        block->end += block->lateness;
        gathering->ticks[TL_PART_PREEMPTED] -= block->lateness;
        gathering->ticks[block->is_for_gc ? TL_PART_GC : TL_PART_BLOCKED] += block->lateness;
        evidence->late_ns -= ns;
        tl_weigh_stack(&evidence->stacks[TL_PART_PREEMPTED], block->wait.stack, (struct tl_weight){0, -ns});
        if (!block->is_paused)
            tl_weigh_stack(&evidence->stacks[TL_PART_BLOCKED], block->wait.stack, (struct tl_weight){0, ns});
    }
    while (next < preemptions->count) preemptions->items[kept++] = preemptions->items[next++];
    preemptions->count = kept;
}

/* Whether a wait was for the collector shows only at its last try, as with Python's global lock. */
static void settle_paused_blocks(struct gathering *gathering) {
    TL_EACH (block, &gathering->evidence->blocks) {
        if (!block->is_paused) continue;
        gathering->ticks[block->is_for_gc ? TL_PART_GC : TL_PART_BLOCKED] -= block->end - block->start;
        block->is_for_gc = waited_for_collector(gathering, block);
        enum tl_part part = block->is_for_gc ? TL_PART_GC : TL_PART_BLOCKED;
        gathering->ticks[part] += block->end - block->start;
        weigh_block(gathering, block, part);
    }
}

static void take_switch(struct gathering *gathering, const struct tl_event *event,
                        const struct tl_event *wait) {
    uint64_t start = TL_MAX(event->time, gathering->off_until);
    uint64_t end = tl_event_end(event);
    if (start >= end) return;
    gathering->off_until = end;
    bool is_first = true;
    for (size_t i = first_stretch_after(gathering, start); i < gathering->stretches.count; i++) {
        const struct tl_stretch *stretch = &gathering->stretches.items[i];
        if (stretch->start >= end) break;
        if (stretch->part == TL_PART_UNKNOWN) continue;
        move_to(gathering, stretch);
        struct absence absence = {
            stretch, event, wait, TL_MAX(start, stretch->start), TL_MIN(end, stretch->end), is_first};
        is_first = false;
        (event->off_cpu.reason == TL_SWITCH_PREEMPTED ? take_preemption : take_block)(gathering, &absence);
    }
}

static void weigh_running_in_calls(struct gathering *gathering) {
    struct tl_evidence *evidence = gathering->evidence;
    TL_EACH (call, &gathering->in_calls.stacks) {
        uint64_t off = tl_stack_weight(&gathering->off_in_calls, call->stack).amount;
        if (call->weight.amount <= off) continue;
        uint64_t ns = tl_capture_ns(gathering->capture, call->weight.amount - off);
        evidence->in_calls_ns += ns;
        tl_weigh_stack(&evidence->stacks[TL_PART_RUNNING], call->stack, (struct tl_weight){0, ns});
    }
}

static void take_events(struct gathering *gathering, const struct tl_selection *selection) {
    uint32_t kinds = TL_EVENT_BIT(TL_EVENT_SAMPLE) | TL_EVENT_BIT(TL_EVENT_SWITCH) |
                     TL_EVENT_BIT(TL_EVENT_WAIT) | TL_EVENT_BIT(TL_EVENT_WAKE);
    struct tl_off_cpu_walk *walk = tl_off_cpu_walk_new(gathering->capture, selection, kinds);
    for (const struct tl_event *event, *wait; (event = tl_off_cpu_walk_next(walk, &wait));) {
        if (event->thread != *selection->threads) continue;
        if (event->kind == TL_EVENT_SAMPLE) take_sample(gathering, event);
        if (event->kind == TL_EVENT_SWITCH) take_switch(gathering, event, wait);
        if (event->kind == TL_EVENT_WAIT) take_wait(gathering, event);
        if (event->kind == TL_EVENT_WAKE) take_wake(gathering, &event->wake);
    }
    tl_off_cpu_walk_free(walk);
    tl_join_retries(&gathering->source->uses, &gathering->evidence->blocks);
    count_lateness_of_tries_as_blocked(gathering);
    settle_paused_blocks(gathering);
    place_stackless_time(gathering, 0);
    weigh_running_in_calls(gathering);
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
    if (switches && switches->resolution_ns)
        evidence->unaccounted_ns = seen - TL_MIN(seen, gathering->sampled_ns[false]);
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
static void credit_running_beside(const struct gathering *gathering) {
    uint64_t *part_ns = gathering->evidence->part_ns;
    uint64_t ns = TL_MIN(gathering->ran_beside_ns, part_ns[TL_PART_GC]);
    part_ns[TL_PART_GC] -= ns;
    part_ns[TL_PART_RUNNING] += ns;
}

static struct tl_evidence gather(struct tl_evidence_source *source, const struct tl_finished_call *calls,
                                 size_t count, bool is_paging) {
    const struct tl_capture *capture = source->capture;
    struct tl_evidence evidence = {.calls = count};
    struct gathering gathering = {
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
