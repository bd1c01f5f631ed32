/* The state of a replay of a capture's allocations. heap_use.c follows blocks, heap_mappings.c follows
 * mappings, and heap_accounts.c counts both. */
#ifndef TL_READER_ANALYSIS_MEMORY_HEAP_REPLAY_H
#define TL_READER_ANALYSIS_MEMORY_HEAP_REPLAY_H

#include "core/format/tick/events.h"
#include "reader/analysis/memory/heap_use.h"

struct tl_replayed_block {
    uint64_t address, size;
    uint32_t tally;  /* an index + 1; 0 for a block of a thread that is not selected */
    uint32_t thread; /* in an unused block, the next such block's index + 1 */
    uint32_t serial; /* its number among its thread's allocations; 0 if it is from before the range */
    uint32_t gaps;   /* how many gaps its process had had when it was allocated */
};

/* The blocks that one owner has in one process. An owner is a thread, or else the whole selection. */
struct tl_heap_account {
    uint32_t owner, process;
    struct tl_map tallies;
    struct tl_heap_level levels[TL_MEMORY_MANAGED];
    TL_ARRAY(uint32_t) listed; /* the tallies that have had blocks since the last gap */
    uint32_t doubts;
};

struct tl_replayed_process {
    struct tl_map blocks; /* an index + 1, by address */
    TL_ARRAY(struct tl_replayed_block)
    mappings;                    /* from the highest address down, which is how they tend to come */
    TL_ARRAY(uint32_t) accounts; /* indexes into the replay's `accounts` */
    uint32_t gaps, marked_losses;
    bool has_ended, is_replaced;
};

struct tl_extent {
    uint64_t start, end;
};

struct tl_replayed_thread {
    uint32_t allocations;
    uint32_t account; /* the account that it used last, as an index + 1 */
    /* The thread's last unmapping, and the ranges of anonymous memory within that, from the highest down. */
    struct tl_extent unmapped;
    TL_ARRAY(struct tl_extent) pieces;
};

struct tl_heap_replay {
    const struct tl_selection *selection;
    bool by_thread;
    tl_heap_uses uses; /* by owner; they get their tallies at the end */
    TL_ARRAY(struct tl_heap_tally) tallies;
    TL_ARRAY(struct tl_heap_account) accounts;
    struct tl_map account_places; /* by owner and process, an index + 1 */
    uint64_t step_ticks;
    bool is_partial;
    struct tl_heap_gaps gaps;
    size_t gaps_passed;
    TL_ARRAY(struct tl_replayed_process) processes; /* by id */
    TL_ARRAY(struct tl_replayed_thread) threads;    /* an unknown one, then as in the catalog */
    TL_ARRAY(struct tl_replayed_block) blocks;
    uint32_t unused_block;
    /* Events of one tick may be out of order, and a coarse clock gives many events one tick. These are the
     * blocks that in this tick were freed before they were allocated, and allocated before the previous block
     * at their address was freed. */
    struct tl_map early_frees, late_frees;
    struct tl_map unknown_frees;  /* the early frees that were counted as frees of unknown blocks */
    struct tl_map unknown_owners; /* the owner + 1 of each of those */
    uint64_t tick;
    const struct tl_event *event;
    struct tl_replayed_process *process;
    struct tl_replayed_thread *thread;
    tl_heap_size_visitor *visit; /* or NULL */
    void *context;
};

/* Notes that events of the process are missing here. Its live blocks may have been freed, so they stop
 * counting in the heap's size. */
void tl_heap_pass_gap(struct tl_heap_replay *replay, struct tl_replayed_process *process,
                      enum tl_heap_doubt doubt);
/* Completes `uses`, after the last event. */
void tl_heap_sum_up(struct tl_heap_replay *replay, const struct tl_capture *capture);

/* The functions below act on the replay's current event. */
static inline uint32_t tl_heap_owner_of_event(const struct tl_heap_replay *replay) {
    return replay->by_thread ? (uint32_t)(replay->thread - replay->threads.items) : 0;
}

struct tl_replayed_block tl_heap_begin_block(struct tl_heap_replay *replay, enum tl_memory_kind kind,
                                             uint64_t address, uint64_t size);
void tl_heap_give_back(struct tl_heap_replay *replay, const struct tl_replayed_block *block, uint64_t bytes);
void tl_heap_take_mapping(struct tl_heap_replay *replay);

#endif
