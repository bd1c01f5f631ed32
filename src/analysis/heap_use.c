#include "analysis/heap_use.h"

#include "base/search.h"
#include "capture/event_walk.h"

#include <string.h>

struct block {
    uint64_t address, size;
    uint32_t tally;  /* an index + 1; 0 for a block of a thread that is not selected */
    uint32_t thread; /* in an unused block, the next such block's index + 1 */
    uint64_t serial; /* of its thread's allocations; 0 if it is from before the range */
};

struct process {
    struct tl_map blocks;            /* an index + 1, by address */
    TL_ARRAY(struct block) mappings; /* from the highest address down, which is how they tend to come */
    struct tl_map tallies;
    struct tl_heap_level levels[TL_MEMORY_MANAGED];
};

struct thread {
    uint64_t allocations;
    bool unmapped_known; /* by its last unmapping */
};

struct replay {
    const struct tl_selection *selection;
    struct tl_heap_use use;
    TL_ARRAY(struct process) processes; /* by id */
    TL_ARRAY(struct thread) threads;    /* by id */
    TL_ARRAY(struct block) blocks;
    uint32_t unused_block;
    /* Events of one tick are in no sure order, and a coarse clock has many. These are the blocks that in this
     * tick were freed before they were allocated, and allocated before their forerunners were freed. */
    struct tl_map early_frees, late_frees;
    struct tl_map unknown_frees; /* the early ones that have been counted as that */
    uint64_t tick;
    const struct tl_event *event;
    struct process *process;
    struct thread *thread;
    tl_heap_size_visitor *visit; /* or NULL */
    void *context;
};

void tl_heap_figures_add(struct tl_heap_figures *sum, const struct tl_heap_figures *more) {
    tl_weight_add(&sum->allocated, more->allocated);
    tl_weight_add(&sum->leaked, more->leaked);
    sum->temporary += more->temporary;
    sum->at_peak += more->at_peak;
}

static void note_level(const struct replay *replay, struct tl_heap_level *level, uint64_t time) {
    size_t step = TL_MIN((time - replay->selection->since) / replay->use.step_ticks, TL_HEAP_STEPS - 1U);
    for (; level->step < step; level->step++)
        level->steps[level->step] = TL_MAX(level->steps[level->step], level->live);
    level->steps[step] = TL_MAX(level->steps[step], level->live);
    if (level->live <= level->peak) return;
    level->peak_time = level->peak_count++ ? time : replay->selection->since;
    level->peak = level->live;
}

/* A tally that has not changed since the latest peak had then what it has now. */
static void catch_up(struct tl_heap_tally *tally, const struct tl_heap_level *level) {
    if (tally->peaks_seen != level->peak_count) tally->figures.at_peak = tally->live;
    tally->peaks_seen = level->peak_count;
}

static void resize(struct replay *replay, struct tl_heap_tally *tally, uint64_t change) {
    struct tl_heap_level *level = &replay->process->levels[tally->kind];
    uint64_t time = replay->event->time;
    bool in_range = time >= replay->selection->since;
    if (in_range) note_level(replay, level, time);
    if (in_range) level->peak_count += !level->peak_count;
    catch_up(tally, level);
    tally->live += change;
    level->live += change;
    if (in_range && level->live > level->peak) note_level(replay, level, time);
    if (replay->visit && tally->kind == TL_MEMORY_NATIVE)
        replay->visit(replay->context, tally->process, time, level->live);
}

static struct block begin_block(struct replay *replay, enum tl_memory_kind kind) {
    const struct tl_event *event = replay->event;
    struct block block = {event->allocation.address, event->allocation.size, .thread = event->thread};
    if (!tl_selects_thread(replay->selection, event->thread)) return block;
    uint32_t stack = event->allocation.stack, type = event->allocation.type;
    uint64_t key = (uint64_t)stack << 32 | type << 2 | kind;
    block.tally = (uint32_t)tl_map_get(&replay->process->tallies, key);
    if (!block.tally) {
        TL_PUSH(&replay->use.tallies, (struct tl_heap_tally){kind, event->process, stack, .type = type});
        block.tally = (uint32_t)replay->use.tallies.count;
        tl_map_set(&replay->process->tallies, key, block.tally);
    }
    struct tl_heap_tally *tally = &replay->use.tallies.items[block.tally - 1];
    if (kind != TL_MEMORY_MANAGED) resize(replay, tally, block.size);
    if (event->time < replay->selection->since) return block;
    block.serial = kind == TL_MEMORY_NATIVE ? ++replay->thread->allocations : 1;
    tl_weight_add(&tally->figures.allocated, (struct tl_weight){1, block.size});
    if (kind != TL_MEMORY_MANAGED)
        tl_weight_add(&tally->figures.leaked, (struct tl_weight){kind == TL_MEMORY_NATIVE, block.size});
    return block;
}

static void give_back(struct replay *replay, const struct block *block, uint64_t bytes) {
    if (!block->tally) return;
    struct tl_heap_tally *tally = &replay->use.tallies.items[block->tally - 1];
    resize(replay, tally, -bytes);
    if (!block->serial) return;
    tally->figures.leaked.amount -= bytes;
    if (tally->kind != TL_MEMORY_NATIVE) return;
    tally->figures.leaked.count--;
    tally->figures.temporary +=
        block->thread == replay->event->thread && block->serial == replay->thread->allocations;
}

/* False if no block has the event's address. */
static bool free_block(struct replay *replay) {
    uint32_t index = (uint32_t)tl_map_get(&replay->process->blocks, replay->event->allocation.address);
    if (!index) return false;
    struct block *block = &replay->blocks.items[index - 1];
    give_back(replay, block, block->size);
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

/* False if there was none to take. */
static bool take_from(struct tl_map *counts, const struct tl_event *event) {
    uint64_t count = counts->count ? tl_map_get(counts, block_key(event)) : 0;
    if (count) tl_map_set(counts, block_key(event), count - 1);
    return count;
}

static void take_free(struct replay *replay) {
    const struct tl_event *event = replay->event;
    if (take_from(&replay->late_frees, event) || free_block(replay)) return;
    add_to(&replay->early_frees, event);
    if (event->time < replay->selection->since || !tl_selects_thread(replay->selection, event->thread))
        return;
    add_to(&replay->unknown_frees, event);
    replay->use.unknown_frees++;
}

static void allocate_block(struct replay *replay) {
    if (free_block(replay)) add_to(&replay->late_frees, replay->event); /* or its free was not seen */
    uint32_t index = replay->unused_block;
    if (index) {
        replay->unused_block = replay->blocks.items[index - 1].thread;
    } else {
        TL_PUSH(&replay->blocks, (struct block){0});
        index = (uint32_t)replay->blocks.count;
    }
    replay->blocks.items[index - 1] = begin_block(replay, TL_MEMORY_NATIVE);
    tl_map_set(&replay->process->blocks, replay->event->allocation.address, index);
    if (!take_from(&replay->early_frees, replay->event)) return;
    free_block(replay);
    replay->use.unknown_frees -= take_from(&replay->unknown_frees, replay->event);
}

static void end_tick(struct replay *replay) {
    if (replay->early_frees.capacity) tl_map_release(&replay->early_frees);
    if (replay->unknown_frees.capacity) tl_map_release(&replay->unknown_frees);
    if (replay->late_frees.capacity) tl_map_release(&replay->late_frees);
}

/* The first mapping that begins below `address`. */
static size_t first_below(const struct process *process, uint64_t address) {
    return TL_FIRST_WHERE(i, process->mappings.count, process->mappings.items[i].address < address);
}

static void insert_mapping(struct process *process, struct block mapping) {
    if (!mapping.size) return;
    size_t at = first_below(process, mapping.address);
    TL_PUSH(&process->mappings, mapping);
    struct block *items = process->mappings.items;
    memmove(items + at + 1, items + at, (process->mappings.count - 1 - at) * sizeof mapping);
    items[at] = mapping;
}

/* False if nothing was mapped in the event's range. */
static bool unmap(struct replay *replay) {
    struct process *process = replay->process;
    uint64_t start = replay->event->allocation.address, end = start + replay->event->allocation.size;
    size_t first = first_below(process, end), after = first;
    struct block above = {0}, below = {0}, *items = process->mappings.items;
    for (; after < process->mappings.count && items[after].address + items[after].size > start; after++) {
        const struct block *old = &items[after];
        uint64_t old_end = old->address + old->size;
        give_back(replay, old, TL_MIN(old_end, end) - TL_MAX(old->address, start));
        if (old_end > end) above = (struct block){end, old_end - end, old->tally, old->thread, old->serial};
        if (old->address < start)
            below = (struct block){old->address, start - old->address, old->tally, old->thread, old->serial};
    }
    if (first == after) return false;
    memmove(items + first, items + after, (process->mappings.count - after) * sizeof *items);
    process->mappings.count -= after - first;
    insert_mapping(process, above);
    insert_mapping(process, below);
    return true;
}

static void take(struct replay *replay, const struct tl_event *event) {
    if (event->time != replay->tick) end_tick(replay);
    replay->tick = event->time;
    replay->event = event;
    replay->process = &replay->processes.items[event->process < replay->processes.count ? event->process : 0];
    replay->thread = &replay->threads.items[event->thread < replay->threads.count ? event->thread : 0];
    switch (event->allocation.action) {
    case TL_ALLOCATED: allocate_block(replay); break;
    case TL_ALLOCATED_MANAGED: begin_block(replay, TL_MEMORY_MANAGED); break;
    case TL_FREED_IF_LIVE: free_block(replay); break;
    case TL_FREED: take_free(replay); break;
    case TL_UNMAPPED: replay->thread->unmapped_known = unmap(replay); break;
    case TL_MAPPED:
    case TL_REMAPPED:
        unmap(replay);
        if (event->allocation.action == TL_MAPPED || replay->thread->unmapped_known)
            insert_mapping(replay->process, begin_block(replay, TL_MEMORY_MAPPED));
        break;
    default: break;
    }
}

static void sum_up(struct replay *replay, const struct tl_capture *capture) {
    struct tl_heap_use *use = &replay->use;
    TL_EACH (process, &replay->processes) {
        uint32_t id = (uint32_t)(process - replay->processes.items);
        for (size_t kind = 0; kind < TL_COUNT(process->levels); kind++) {
            struct tl_heap_level *level = &process->levels[kind];
            level->process = tl_capture_process(capture, id)->id;
            if (level->peak > use->largest[kind].peak) use->largest[kind] = *level;
        }
        tl_map_release(&process->blocks);
        tl_map_release(&process->tallies);
        TL_RELEASE(&process->mappings);
    }
    TL_EACH (tally, &use->tallies) {
        if (tally->kind != TL_MEMORY_MANAGED) {
            catch_up(tally, &use->largest[tally->kind]);
            if (tally->process != use->largest[tally->kind].process) tally->figures.at_peak = 0;
        }
        tl_heap_figures_add(&use->sums[tally->kind], &tally->figures);
    }
}

static struct tl_heap_use play(const struct tl_capture *capture, struct replay replay) {
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    const struct tl_selection *selection = replay.selection;
    uint64_t until = TL_MIN(selection->until, tl_capture_length(capture));
    replay.use.step_ticks = (until - TL_MIN(selection->since, until)) / TL_HEAP_STEPS + 1;
    TL_EXTEND(&replay.processes, catalog->processes.count + 1);
    TL_EXTEND(&replay.threads, catalog->threads.count + 1);

    struct tl_selection history = *selection;
    history.since = 0;
    history.threads = NULL;
    struct tl_event_walk *walk = tl_event_walk_new(capture, &history, TL_EVENT_BIT(TL_EVENT_ALLOCATION));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) take(&replay, event);
    tl_event_walk_free(walk);
    end_tick(&replay);

    sum_up(&replay, capture);
    TL_RELEASE(&replay.processes);
    TL_RELEASE(&replay.threads);
    TL_RELEASE(&replay.blocks);
    return replay.use;
}

struct tl_heap_use tl_heap_use_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    return play(capture, (struct replay){.selection = selection});
}

void tl_walk_heap_sizes(const struct tl_capture *capture, tl_heap_size_visitor *visit, void *context) {
    struct tl_heap_use use =
        play(capture, (struct replay){&TL_SELECT_ALL, .visit = visit, .context = context});
    TL_RELEASE(&use.tallies);
}
