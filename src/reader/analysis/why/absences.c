#include "reader/analysis/why/absences.h"

#include "core/base/text.h"
#include "reader/analysis/why/way.h"

enum { MOST_LISTED = 1 << 17 };

static const char *keep_name(struct tl_evidence *evidence, const char *name) {
    if (!*name) return "";
    if (!evidence->names.count || strcmp(TL_LAST(&evidence->names), name) != 0)
        TL_PUSH(&evidence->names, tl_strdup(name));
    return TL_LAST(&evidence->names);
}

static bool has_room(const struct tl_gathering *gathering, size_t count, uint64_t ticks) {
    return count < MOST_LISTED || ticks > gathering->total_ticks / MOST_LISTED;
}

/* The thread was off the CPU for this part of one stretch. */
struct absence {
    const struct tl_stretch *stretch;
    const struct tl_event *event, *wait;
    uint64_t start, end;
    bool is_first; /* of that switch's parts */
};

static void count_absence(struct tl_gathering *gathering, const struct absence *absence, enum tl_part part) {
    const struct tl_stretch *stretch = absence->stretch;
    uint64_t ticks = absence->end - absence->start;
    if (part == stretch->part) return;
    gathering->ticks[stretch->part] -= ticks;
    gathering->ticks[part] += ticks;
    gathering->evidence->stays[part] += absence->is_first && part != TL_PART_GC;
    if (stretch->part == TL_PART_RUNNING && stretch->is_unseen) gathering->unseen_ticks -= ticks;
    if (absence->wait && tl_is_known_to_run(stretch))
        tl_weigh_stack(&gathering->off_in_calls, absence->wait->wait.stack, (struct tl_weight){0, ticks});
}

static bool switches_decide(const struct tl_stretch *stretch) {
    return stretch->part == TL_PART_RUNNING || (stretch->part == TL_PART_GC && stretch->is_paused);
}

static void take_preemption(struct tl_gathering *gathering, const struct absence *absence) {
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
static bool waited_for_collector(struct tl_gathering *gathering, const struct tl_blocked_time *block) {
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

static void weigh_block(struct tl_gathering *gathering, const struct tl_blocked_time *block,
                        enum tl_part part) {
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

static struct tl_blocked_time block_of(const struct tl_gathering *gathering, const struct absence *absence) {
    struct tl_blocked_time block = {.start = absence->start,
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

static void take_block(struct tl_gathering *gathering, const struct absence *absence) {
    struct tl_evidence *evidence = gathering->evidence;
    struct tl_blocked_time block = block_of(gathering, absence);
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
    }
    if (!is_listed || !block.is_paused) weigh_block(gathering, &block, part);
}

/* A thread that is late from one try of a wait has lost nothing by that, so it was still waiting. */
static void count_lateness_of_tries_as_blocked(struct tl_gathering *gathering) {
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
static void settle_paused_blocks(struct tl_gathering *gathering) {
    TL_EACH (block, &gathering->evidence->blocks) {
        if (!block->is_paused) continue;
        gathering->ticks[block->is_for_gc ? TL_PART_GC : TL_PART_BLOCKED] -= block->end - block->start;
        block->is_for_gc = waited_for_collector(gathering, block);
        enum tl_part part = block->is_for_gc ? TL_PART_GC : TL_PART_BLOCKED;
        gathering->ticks[part] += block->end - block->start;
        weigh_block(gathering, block, part);
    }
}

void tl_take_switch(struct tl_gathering *gathering, const struct tl_event *event,
                    const struct tl_event *wait) {
    uint64_t start = TL_MAX(event->time, gathering->off_until);
    uint64_t end = tl_event_end(event);
    if (start >= end) return;
    gathering->off_until = end;
    bool is_first = true;
    /* An estimate may lie over a sleep that has yet to be written. */
    bool is_doubtful = !wait && event->off_cpu.reason == TL_SWITCH_PREEMPTED &&
                       tl_capture_may_estimate_switches(gathering->capture);
    for (size_t i = tl_first_stretch_after(gathering, start); i < gathering->stretches.count; i++) {
        const struct tl_stretch *stretch = &gathering->stretches.items[i];
        if (stretch->start >= end) break;
        if (stretch->part == TL_PART_UNKNOWN || (stretch->is_unwritten && is_doubtful)) continue;
        tl_move_to_stretch(gathering, stretch);
        struct absence absence = {
            stretch, event, wait, TL_MAX(start, stretch->start), TL_MIN(end, stretch->end), is_first};
        is_first = false;
        (event->off_cpu.reason == TL_SWITCH_PREEMPTED ? take_preemption : take_block)(gathering, &absence);
    }
}

void tl_settle_blocks(struct tl_gathering *gathering) {
    tl_join_retries(&gathering->source->uses, &gathering->evidence->blocks);
    count_lateness_of_tries_as_blocked(gathering);
    settle_paused_blocks(gathering);
}
