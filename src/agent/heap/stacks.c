#include "agent/heap/stacks.h"

#include "agent/heap/code.h"
#include "agent/heap/walk.h"
#include "agent/modules.h"
#include "agent/tables.h"
#include "ring/fixed_state.h"
#include "ring/heap_records.h"

enum { DESKS = 128, KNOWN_BITS = 19, KNOWN_WAYS = 8 };

static const uint64_t GOLDEN = 0x9e3779b97f4a7c15;

struct desk {
    struct tl_heap_walk walk;
    atomic_bool is_taken;
};

/* Most of it is never touched. */
static struct tables {
    struct tl_memos memos;
    struct tl_unwind_cache_entry rules[TL_HEAP_RULES];
    /* The low bits of a stack's hash, above its number. One that is pushed out is defined again. */
    _Atomic uint64_t known[1 << KNOWN_BITS];
    struct desk desks[DESKS];
} * tables;

static _Atomic uint32_t era;

void tl_heap_stacks_start(void) {
    tables = tl_table_map(sizeof *tables);
}

void tl_heap_stacks_forget(void) {
    if (!tables) return;
    tl_unwinder_forget(&(struct tl_unwinder){.cache = tables->rules, .cache_size = TL_HEAP_RULES});
    era++;
}

/* Each thread tries its own first. NULL if all are in use. */
static struct desk *take_desk(void) {
    size_t first = (uintptr_t)__builtin_thread_pointer() * GOLDEN >> 32;
    for (size_t i = 0; i < DESKS; i++) {
        struct desk *desk = &tables->desks[(first + i) % DESKS];
        if (!atomic_exchange(&desk->is_taken, true)) return desk;
    }
    return NULL;
}

static uint64_t hash_of(const struct tl_heap_walk *walk) {
    uint64_t hash = era;
    for (size_t i = 0; i < walk->done.count; i++) {
        hash = (hash ^ walk->addresses[i]) * GOLDEN;
        hash ^= hash >> 32;
    }
    return hash;
}

/* 0 if the recorder has not been told. */
static uint32_t define(struct tl_heap_walk *walk, struct tl_arena *arena) {
    uint32_t number = tl_heap_next_number(&arena->heap_stacks);
    if (!number) return 0;
    tl_modules_introduce();
    for (size_t i = 0; i < walk->done.count; i++) walk->addresses[i] = tl_heap_code_place(walk->addresses[i]);
    tl_ring_send_record(&(struct tl_raw_event){
        TL_TAG(TL_RECORD_HEAP_STACK, number), (uint32_t)(walk->done.count * sizeof(uint64_t)),
        .words = {walk->done.end != TL_WALK_WHOLE}, .data = walk->addresses});
    const struct tl_ring *ring = tl_ring_current();
    return ring && !ring->lost ? number : 0;
}

static uint32_t number_of(struct tl_heap_walk *walk, struct tl_arena *arena) {
    uint64_t hash = hash_of(walk), check = hash << TL_SITE_BITS;
    size_t home = hash >> (64 - KNOWN_BITS), way = 0;
    for (uint64_t entry; way < KNOWN_WAYS && (entry = tables->known[home ^ way]); way++)
        if ((entry ^ check) < TL_MAX_SITES) return (uint32_t)(entry ^ check);
    uint32_t number = define(walk, arena);
    if (number) tables->known[home ^ way % KNOWN_WAYS] = check | number;
    return number;
}

__attribute__((noinline)) static uint32_t unwind(const struct tl_wrapped_call *call, struct tl_memo_key key) {
    const struct tl_arena_view *view = tl_ring_arena();
    struct desk *desk = view ? take_desk() : NULL;
    if (!desk) return 0;
    struct tl_heap_walk *walk = &desk->walk;
    tl_heap_walk(walk, call, tables->rules);
    uint32_t number = number_of(walk, view->arena);
    if (number && walk->word_count && walk->word_count <= TL_MEMO_WORDS)
        tl_memo_add(&tables->memos, key, walk->words, walk->word_count, number);
    atomic_store_explicit(&desk->is_taken, false, memory_order_release);
    return number;
}

uint32_t tl_heap_stack_of(const struct tl_wrapped_call *call) {
    if (TL_UNLIKELY(!tables)) return 0;
    struct tl_memo_key key = {&call->return_address, era};
    uint32_t number = tl_memo_find(&tables->memos, key);
    return TL_LIKELY(number) ? number : unwind(call, key);
}
