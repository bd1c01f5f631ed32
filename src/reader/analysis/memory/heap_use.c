#include "reader/analysis/memory/heap_use.h"

#include "core/capture/event_walk.h"
#include "core/format/tick/heap_marks.h"
#include "reader/analysis/memory/heap_replay.h"

/* False if no block has the event's address. */
static bool free_block(struct tl_heap_replay *replay) {
    uint32_t index = (uint32_t)tl_map_get(&replay->process->blocks, replay->event->allocation.address);
    if (!index) return false;
    struct tl_replayed_block *block = &replay->blocks.items[index - 1];
    tl_heap_give_back(replay, block, block->size);
    tl_map_set(&replay->process->blocks, block->address, 0);
    block->thread = replay->unused_block;
    replay->unused_block = index;
    return true;
}

static uint64_t block_key(const struct tl_event *event) {
    return event->allocation.address ^ (uint64_t)event->process << 48;
}

static void add_to(struct tl_map *counts, const struct tl_event *event) {
    tl_map_set(counts, block_key(event), tl_map_get(counts, block_key(event)) + 1);
}

/* Decrements the count of the event's block. False if it was 0. */
static bool take_from(struct tl_map *counts, const struct tl_event *event) {
    uint64_t count = counts->count ? tl_map_get(counts, block_key(event)) : 0;
    if (count) tl_map_set(counts, block_key(event), count - 1);
    return count;
}

static void take_free(struct tl_heap_replay *replay) {
    const struct tl_event *event = replay->event;
    if (take_from(&replay->late_frees, event) || free_block(replay)) return;
    add_to(&replay->early_frees, event);
    if (event->time < replay->selection->since || !tl_selects_thread(replay->selection, event->thread))
        return;
    add_to(&replay->unknown_frees, event);
    tl_map_set(&replay->unknown_owners, block_key(event), tl_heap_owner_of_event(replay) + 1);
    replay->uses.items[tl_heap_owner_of_event(replay)].unknown_frees++;
}

static void allocate_block(struct tl_heap_replay *replay) {
    if (free_block(replay)) add_to(&replay->late_frees, replay->event); /* or its free was not seen */
    uint32_t index = replay->unused_block;
    if (index) {
        replay->unused_block = replay->blocks.items[index - 1].thread;
    } else {
        TL_PUSH(&replay->blocks, (struct tl_replayed_block){0});
        index = (uint32_t)replay->blocks.count;
    }
    replay->blocks.items[index - 1] = tl_heap_begin_block(
        replay, TL_MEMORY_NATIVE, replay->event->allocation.address, replay->event->allocation.size);
    tl_map_set(&replay->process->blocks, replay->event->allocation.address, index);
    if (!take_from(&replay->early_frees, replay->event)) return;
    free_block(replay);
    if (!take_from(&replay->unknown_frees, replay->event)) return;
    struct tl_heap_use *use =
        &replay->uses.items[tl_map_get(&replay->unknown_owners, block_key(replay->event)) - 1];
    use->unknown_frees -= use->unknown_frees > 0;
}

static void end_tick(struct tl_heap_replay *replay) {
    if (replay->early_frees.capacity) tl_map_release(&replay->early_frees);
    if (replay->unknown_frees.capacity) tl_map_release(&replay->unknown_frees);
    if (replay->unknown_owners.capacity) tl_map_release(&replay->unknown_owners);
    if (replay->late_frees.capacity) tl_map_release(&replay->late_frees);
}

static void pass_gap_in_all(struct tl_heap_replay *replay, uint64_t time) {
    const struct tl_event gap = {.time = time};
    replay->event = &gap;
    replay->is_partial = true;
    TL_EACH (process, &replay->processes)
        if (!process->has_ended) tl_heap_pass_gap(replay, process, TL_DOUBT_NOT_KEPT);
    replay->event = NULL;
}

static void pass_gaps_before(struct tl_heap_replay *replay, uint64_t time) {
    const struct tl_heap_gaps *gaps = &replay->gaps;
    while (replay->gaps_passed < gaps->not_kept.count && gaps->not_kept.items[replay->gaps_passed] <= time)
        pass_gap_in_all(replay, gaps->not_kept.items[replay->gaps_passed++]);
}

static void begin_next_program(struct tl_heap_replay *replay, struct tl_replayed_process *process) {
    tl_heap_pass_gap(replay, process, TL_DOUBT_EXEC);
    tl_map_release(&process->blocks);
    process->mappings.count = 0;
    process->is_replaced = false;
}

static void take_mark(struct tl_heap_replay *replay, enum tl_heap_mark mark) {
    struct tl_replayed_process *process = replay->process;
    switch (mark) {
    case TL_HEAP_LOST:
        process->marked_losses++;
        replay->is_partial = true;
        tl_heap_pass_gap(replay, process, TL_DOUBT_LOST);
        break;
    case TL_HEAP_NOT_KEPT: pass_gap_in_all(replay, replay->event->time); break;
    case TL_HEAP_ENDED: process->has_ended = true; break;
    case TL_HEAP_EXEC:
    case TL_HEAP_EXEC_FAILED: process->is_replaced = mark == TL_HEAP_EXEC; break;
    case TL_HEAP_BEGAN:
        if (process->is_replaced) begin_next_program(replay, process);
        break;
    default: free_block(replay);
    }
}

/* One more than the thread's index in the catalog, since ids can have gaps; 0 for an unknown one. */
static size_t thread_place(const struct tl_capture *capture, uint32_t id) {
    const struct tl_thread_record *thread = tl_capture_thread(capture, id);
    return thread->id ? (size_t)(thread - tl_capture_catalog(capture)->threads.items) + 1 : 0;
}

static void take(struct tl_heap_replay *replay, const struct tl_capture *capture,
                 const struct tl_event *event) {
    if (event->time != replay->tick) end_tick(replay);
    replay->tick = event->time;
    pass_gaps_before(replay, event->time);
    replay->event = event;
    replay->process = &replay->processes.items[event->process < replay->processes.count ? event->process : 0];
    replay->thread = &replay->threads.items[thread_place(capture, event->thread)];
    replay->process->has_ended = false;
    uint64_t address = event->allocation.address, size = event->allocation.size;
    switch (event->allocation.action) {
    case TL_ALLOCATED: allocate_block(replay); break;
    case TL_ALLOCATED_MANAGED: tl_heap_begin_block(replay, TL_MEMORY_MANAGED, address, size); break;
    case TL_FREED_IF_LIVE: take_mark(replay, tl_heap_mark_of(&event->allocation)); break;
    case TL_FREED: take_free(replay); break;
    case TL_UNMAPPED:
    case TL_MAPPED:
    case TL_REMAPPED: tl_heap_take_mapping(replay); break;
    default: break;
    }
}

static void release_replay(struct tl_heap_replay *replay) {
    TL_EACH (process, &replay->processes) {
        tl_map_release(&process->blocks);
        TL_RELEASE(&process->mappings);
        TL_RELEASE(&process->accounts);
    }
    TL_EACH (account, &replay->accounts) {
        tl_map_release(&account->tallies);
        TL_RELEASE(&account->listed);
    }
    TL_EACH (thread, &replay->threads) TL_RELEASE(&thread->pieces);
    TL_RELEASE(&replay->processes);
    TL_RELEASE(&replay->accounts);
    TL_RELEASE(&replay->threads);
    TL_RELEASE(&replay->tallies);
    TL_RELEASE(&replay->blocks);
    tl_map_release(&replay->account_places);
    tl_heap_gaps_release(&replay->gaps);
}

static tl_heap_uses play(const struct tl_capture *capture, struct tl_heap_replay replay) {
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    const struct tl_selection *selection = replay.selection;
    uint64_t until = TL_MIN(selection->until, tl_capture_length(capture));
    replay.step_ticks = (until - TL_MIN(selection->since, until)) / TL_HEAP_STEPS + 1;
    replay.gaps = tl_heap_gaps_of(capture, selection->until);
    replay.is_partial = replay.gaps.is_attached;
    TL_EXTEND(&replay.processes, catalog->processes.count + 1);
    TL_EXTEND(&replay.threads, catalog->threads.count + 1);
    TL_EXTEND(&replay.uses, replay.by_thread ? replay.threads.count : 1);

    struct tl_selection history = *selection;
    history.since = 0;
    history.threads = NULL;
    struct tl_event_walk *walk = tl_event_walk_new(capture, &history, TL_EVENT_BIT(TL_EVENT_ALLOCATION));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) take(&replay, capture, event);
    tl_event_walk_free(walk);
    end_tick(&replay);
    if (until) pass_gaps_before(&replay, until - 1);

    tl_heap_sum_up(&replay, capture);
    release_replay(&replay);
    return replay.uses;
}

static struct tl_heap_use only_use(tl_heap_uses uses) {
    struct tl_heap_use use = uses.items[0];
    TL_RELEASE(&uses);
    return use;
}

struct tl_heap_use tl_heap_use_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    return only_use(play(capture, (struct tl_heap_replay){.selection = selection}));
}

tl_heap_uses tl_heap_use_by_thread(const struct tl_capture *capture, const struct tl_selection *selection) {
    return play(capture, (struct tl_heap_replay){selection, .by_thread = true});
}

void tl_walk_heap_sizes(const struct tl_capture *capture, tl_heap_size_visitor *visit, void *context) {
    struct tl_heap_use use =
        only_use(play(capture, (struct tl_heap_replay){&TL_SELECT_ALL, .visit = visit, .context = context}));
    TL_RELEASE(&use.tallies);
}
