/* Counts each block for its owner: how much is live, when that peaked, and what was left at the end. */
#include "reader/analysis/memory/heap_replay.h"

void tl_heap_figures_add(struct tl_heap_figures *sum, const struct tl_heap_figures *more) {
    tl_weight_add(&sum->allocated, more->allocated);
    tl_weight_add(&sum->leaked, more->leaked);
    tl_weight_add(&sum->unknown, more->unknown);
    tl_weight_add(&sum->in_use, more->in_use);
    sum->temporary += more->temporary;
    sum->at_peak += more->at_peak;
}

static void note_level(const struct tl_heap_replay *replay, struct tl_heap_level *level, uint64_t time) {
    size_t step = TL_MIN((time - replay->selection->since) / replay->step_ticks, TL_HEAP_STEPS - 1U);
    for (; level->step < step; level->step++)
        level->steps[level->step] = TL_MAX(level->steps[level->step], level->live);
    level->steps[step] = TL_MAX(level->steps[step], level->live);
    if (level->live <= level->peak) return;
    level->peak_time = level->peak_count++ ? time : replay->selection->since;
    level->peak = level->live;
}

/* A tally that has not changed since the latest peak held the same bytes then as now. */
static void catch_up(struct tl_heap_tally *tally, const struct tl_heap_level *level) {
    if (tally->peaks_seen != level->peak_count) tally->figures.at_peak = tally->live;
    tally->peaks_seen = level->peak_count;
}

static void resize(struct tl_heap_replay *replay, struct tl_heap_tally *tally, uint64_t change) {
    struct tl_heap_level *level = &replay->accounts.items[tally->account].levels[tally->kind];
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

/* The index of the account that the current event counts for. */
static uint32_t account_of_event(struct tl_heap_replay *replay) {
    uint32_t process = (uint32_t)(replay->process - replay->processes.items),
             owner = tl_heap_owner_of_event(replay);
    uint32_t *place = &replay->thread->account;
    if (*place && replay->accounts.items[*place - 1].process == process) return *place - 1;
    uint64_t key = (uint64_t)owner << 32 | process;
    *place = (uint32_t)tl_map_get(&replay->account_places, key);
    if (!*place) {
        TL_PUSH(&replay->process->accounts, (uint32_t)replay->accounts.count);
        TL_PUSH(&replay->accounts, (struct tl_heap_account){owner, .process = process});
        *place = (uint32_t)replay->accounts.count;
        tl_map_set(&replay->account_places, key, *place);
    }
    return *place - 1;
}

struct tl_replayed_block tl_heap_begin_block(struct tl_heap_replay *replay, enum tl_memory_kind kind,
                                             uint64_t address, uint64_t size) {
    const struct tl_event *event = replay->event;
    struct tl_replayed_block block = {address, size, .thread = event->thread, .gaps = replay->process->gaps};
    if (!tl_selects_thread(replay->selection, event->thread)) return block;
    uint32_t stack = event->allocation.stack, type = event->allocation.type;
    uint64_t key = (uint64_t)stack << 32 | type << 2 | kind;
    uint32_t index = account_of_event(replay);
    struct tl_heap_account *account = &replay->accounts.items[index];
    block.tally = (uint32_t)tl_map_get(&account->tallies, key);
    if (!block.tally) {
        TL_PUSH(&replay->tallies,
                (struct tl_heap_tally){kind, event->process, stack, type, .account = index});
        block.tally = (uint32_t)replay->tallies.count;
        tl_map_set(&account->tallies, key, block.tally);
    }
    struct tl_heap_tally *tally = &replay->tallies.items[block.tally - 1];
    if (kind != TL_MEMORY_MANAGED) resize(replay, tally, block.size);
    if (!tally->is_listed) TL_PUSH(&account->listed, block.tally);
    tally->is_listed = true;
    if (event->time < replay->selection->since) return block;
    if (kind == TL_MEMORY_NATIVE && !++replay->thread->allocations) replay->thread->allocations = 1;
    block.serial = kind == TL_MEMORY_NATIVE ? replay->thread->allocations : 1;
    tl_weight_add(&tally->figures.allocated, (struct tl_weight){1, block.size});
    if (kind != TL_MEMORY_MANAGED)
        tl_weight_add(&tally->figures.leaked, (struct tl_weight){kind == TL_MEMORY_NATIVE, block.size});
    return block;
}

void tl_heap_give_back(struct tl_heap_replay *replay, const struct tl_replayed_block *block, uint64_t bytes) {
    if (!block->tally) return;
    struct tl_heap_tally *tally = &replay->tallies.items[block->tally - 1];
    bool is_sure = block->gaps == replay->process->gaps;
    if (is_sure) resize(replay, tally, -bytes);
    if (!block->serial) return;
    struct tl_weight *left = is_sure ? &tally->figures.leaked : &tally->figures.unknown;
    left->amount -= bytes;
    if (tally->kind != TL_MEMORY_NATIVE) return;
    left->count--;
    tally->figures.temporary +=
        is_sure && block->thread == replay->event->thread && block->serial == replay->thread->allocations;
}

/* Stops counting the account's unfreed blocks as leaked, since their frees may be missing. */
static void doubt_leaks(struct tl_heap_replay *replay, struct tl_heap_account *account,
                        enum tl_heap_doubt doubt) {
    TL_EACH (number, &account->listed) {
        struct tl_heap_figures *figures = &replay->tallies.items[*number - 1].figures;
        if (figures->leaked.count || figures->leaked.amount) account->doubts |= 1U << doubt;
        if (doubt == TL_DOUBT_STOPPED || doubt == TL_DOUBT_EXEC)
            tl_weight_add(&figures->in_use, figures->leaked);
        tl_weight_add(&figures->unknown, figures->leaked);
        figures->leaked = (struct tl_weight){0};
    }
}

void tl_heap_pass_gap(struct tl_heap_replay *replay, struct tl_replayed_process *process,
                      enum tl_heap_doubt doubt) {
    TL_EACH (index, &process->accounts) {
        struct tl_heap_account *account = &replay->accounts.items[*index];
        doubt_leaks(replay, account, doubt);
        TL_EACH (number, &account->listed) {
            struct tl_heap_tally *tally = &replay->tallies.items[*number - 1];
            if (tally->live) resize(replay, tally, -tally->live);
            tally->is_listed = false;
        }
        account->listed.count = 0;
    }
    process->gaps++;
}

/* Decides what becomes of the blocks that the account had left at the end of the range. */
static void settle(struct tl_heap_replay *replay, struct tl_heap_account *account, bool is_damaged) {
    const struct tl_heap_gaps *gaps = &replay->gaps;
    const struct tl_replayed_process *process = &replay->processes.items[account->process];
    if (is_damaged || tl_map_get(&gaps->losses, 0) ||
        tl_map_get(&gaps->losses, account->process) > process->marked_losses) {
        replay->uses.items[account->owner].is_partial = true;
        doubt_leaks(replay, account, TL_DOUBT_LOST);
    } else if (process->is_replaced) {
        doubt_leaks(replay, account, TL_DOUBT_EXEC);
    } else if (!process->has_ended && gaps->marks_ends && replay->selection->until >= gaps->known_until) {
        doubt_leaks(replay, account, TL_DOUBT_STOPPED);
    }
}

static void close_accounts(struct tl_heap_replay *replay, const struct tl_capture *capture) {
    bool is_damaged = tl_capture_health(capture).damaged_parts;
    TL_EACH (process, &replay->processes)
        TL_EACH (index, &process->accounts) {
            struct tl_heap_account *account = &replay->accounts.items[*index];
            struct tl_heap_use *use = &replay->uses.items[account->owner];
            settle(replay, account, is_damaged);
            for (size_t kind = 0; kind < TL_COUNT(account->levels); kind++) {
                struct tl_heap_level *level = &account->levels[kind];
                level->process = tl_capture_process(capture, account->process)->id;
                if (level->peak > use->largest[kind].peak) use->largest[kind] = *level;
            }
        }
}

static void hand_out_tallies(struct tl_heap_replay *replay) {
    TL_EACH (tally, &replay->tallies) {
        const struct tl_heap_account *account = &replay->accounts.items[tally->account];
        struct tl_heap_use *use = &replay->uses.items[account->owner];
        if (tally->kind != TL_MEMORY_MANAGED) {
            catch_up(tally, &use->largest[tally->kind]);
            if (tally->process != use->largest[tally->kind].process) tally->figures.at_peak = 0;
        }
        if (tally->figures.unknown.count || tally->figures.unknown.amount) use->doubts |= account->doubts;
        tl_weight_add(&tally->figures.in_use, tally->figures.leaked);
        tl_heap_figures_add(&use->sums[tally->kind], &tally->figures);
        TL_PUSH(&use->tallies, *tally);
    }
    TL_EACH (use, &replay->uses) {
        use->step_ticks = replay->step_ticks;
        use->is_partial |= replay->is_partial;
    }
}

void tl_heap_sum_up(struct tl_heap_replay *replay, const struct tl_capture *capture) {
    close_accounts(replay, capture);
    hand_out_tallies(replay);
}
