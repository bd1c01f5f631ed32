#include "guest/agent/heap/stacks.h"

#include "core/ring/fixed_state.h"
#include "core/ring/heap_records.h"
#include "guest/agent/heap/code.h"
#include "guest/agent/process/tables.h"

enum { WORKSPACES = 128, KNOWN_BITS = 19, KNOWN_WAYS = 8, LOG_BITS = 22 };
enum { FREE_WORKSPACE, ABANDONED_WORKSPACE };

static const uint64_t GOLDEN = 0x9e3779b97f4a7c15;

/* Most pages of these tables are never touched. */
static struct tables {
    struct tl_memos memos;
    struct tl_unwind_cache_entry rules[TL_HEAP_RULES];
    /* Each entry is the low bits of a stack's hash, above its place in the log. A stack that is pushed out of
     * this table or the log is defined again. */
    _Atomic uint64_t known[1 << KNOWN_BITS];
    /* A ring of stacks: each is its generation, depth and number in one word, and then its addresses. */
    _Atomic uint64_t log[(1 << LOG_BITS) + TL_HEAP_DEPTH], log_end;
    struct {
        _Alignas(64) _Atomic uintptr_t request;
    } holders[WORKSPACES];
    struct tl_heap_walk workspaces[WORKSPACES];
} * tables;

static _Atomic uint32_t generation;

void tl_heap_stacks_start(void) {
    tables = tl_table_map(sizeof *tables);
}

void tl_heap_stacks_forget(void) {
    if (!tables) return;
    tl_unwinder_forget(&(struct tl_unwinder){.cache = tables->rules, .cache_size = TL_HEAP_RULES});
    generation++;
}

static struct tl_heap_walk *take_workspace_that_is(uintptr_t state) {
    size_t first = (uintptr_t)__builtin_thread_pointer() * GOLDEN >> 32;
    for (size_t i = 0; i < WORKSPACES; i++) {
        size_t workspace = (first + i) % WORKSPACES;
        _Atomic uintptr_t *holder = &tables->holders[workspace].request;
        if (*holder == state &&
            atomic_compare_exchange_strong(holder, &(uintptr_t){state}, (uintptr_t)tl_heap_request))
            return &tables->workspaces[workspace];
    }
    return NULL;
}

/* A workspace holds the memory for one walk. Each thread tries its own first. An abandoned one comes last, as
 * a fiber may yet return to it. NULL if all are in use. */
static struct tl_heap_walk *take_workspace(void) {
    if (!tables || !tl_heap_request) return NULL;
    struct tl_heap_walk *workspace = take_workspace_that_is(FREE_WORKSPACE);
    return workspace ? workspace : take_workspace_that_is(ABANDONED_WORKSPACE);
}

static void leave_workspace(const struct tl_heap_walk *workspace) {
    /* Pairs with the exchange that takes it. */
    atomic_store_explicit(&tables->holders[workspace - tables->workspaces].request, FREE_WORKSPACE,
                          memory_order_release);
}

void tl_heap_stacks_abandon(const struct tl_heap_request *request) {
    for (size_t workspace = 0; tables && workspace < WORKSPACES; workspace++) {
        _Atomic uintptr_t *holder = &tables->holders[workspace].request;
        if (*holder == (uintptr_t)request)
            atomic_compare_exchange_strong(holder, &(uintptr_t){(uintptr_t)request}, ABANDONED_WORKSPACE);
    }
}

static uint64_t hash_of(const struct tl_heap_walk *walk) {
    uint64_t hash = generation * GOLDEN;
    for (size_t i = 0; i < walk->done.count; i++) {
        hash = (hash ^ walk->addresses[i]) * GOLDEN;
        hash ^= hash >> 32;
    }
    return hash;
}

/* The first word of a stack in the log, without the stack's number. Its top bit tells it from an address. */
static uint64_t log_header(const struct tl_heap_walk *walk) {
    return 1ULL << 63 | (uint64_t)generation << 32 | walk->done.count << TL_SITE_BITS;
}

/* The number of the stack at that place if it is the walk's, or else 0. */
static uint32_t match_in_log(const struct tl_heap_walk *walk, size_t place) {
    uint64_t header = tables->log[place], number = header ^ log_header(walk);
    if (number >= TL_MAX_SITES) return 0;
    for (size_t i = 0; i < walk->done.count; i++)
        if (tables->log[place + 1 + i] != walk->addresses[i]) return 0;
    return tables->log[place] == header ? (uint32_t)number : 0;
}

/* Returns the stack's place in the log. The stack has no number yet. */
static size_t add_to_log(const struct tl_heap_walk *walk) {
    size_t place = atomic_fetch_add(&tables->log_end, 1 + walk->done.count) % (1 << LOG_BITS);
    tables->log[place] = 0;
    /* Whoever sees one of these in match_in_log sees that the header before it was overwritten. */
    for (size_t i = 0; i < walk->done.count; i++)
        atomic_store_explicit(&tables->log[place + 1 + i], walk->addresses[i], memory_order_release);
    return place;
}

/* Sends a new stack, without the agent's own frames, and returns its number; 0 if the event was lost. */
static uint32_t define(struct tl_heap_walk *walk, struct tl_arena *arena) {
    uint32_t number = tl_heap_next_number(&arena->heap_stacks);
    if (!number) return 0;
    tl_heap_announce_earlier_modules();
    size_t count = 0;
    for (size_t i = 0; i < walk->done.count; i++)
        if (!tl_heap_code_is_agents(walk->addresses[i]))
            walk->addresses[count++] = tl_heap_code_place(walk->addresses[i]);
    tl_ring_send_record(
        &(struct tl_raw_event){TL_TAG(TL_SLOT_HEAP_STACK, number), (uint32_t)(count * sizeof(uint64_t)),
                               .words = {walk->done.end != TL_WALK_WHOLE}, .data = walk->addresses});
    const struct tl_ring *ring = tl_ring_current();
    return ring && !ring->lost ? number : 0;
}

static uint32_t number_of(struct tl_heap_walk *walk, struct tl_arena *arena) {
    uint64_t hash = hash_of(walk), check = hash << LOG_BITS, header = log_header(walk);
    size_t home = hash >> (64 - KNOWN_BITS), way = 0;
    for (uint64_t entry; way < KNOWN_WAYS && (entry = tables->known[home ^ way]); way++) {
        if ((entry ^ check) >> LOG_BITS) continue;
        uint32_t number = match_in_log(walk, entry ^ check);
        if (number) return number;
        break;
    }
    size_t place = add_to_log(walk);
    uint32_t number = define(walk, arena);
    if (!number) return 0;
    tables->log[place] = header | number;
    tables->known[home ^ way % KNOWN_WAYS] = check | place;
    return number;
}

__attribute__((noinline)) static uint32_t unwind(struct tl_caller caller, struct tl_memo_key key) {
    const struct tl_arena_view *view = tl_ring_arena();
    struct tl_heap_walk *walk = view ? take_workspace() : NULL;
    if (!walk) return 0;
    tl_heap_walk(walk, caller, tables->rules);
    tl_heap_walk_keep_deciding_words(walk);
    uint32_t number = number_of(walk, view->arena);
    if (number && walk->word_count && walk->word_count <= TL_MEMO_WORDS)
        tl_memo_add(&tables->memos, key, walk->words, walk->word_count, number);
    leave_workspace(walk);
    return number;
}

uint32_t tl_heap_stack_of(struct tl_caller caller) {
    if (TL_UNLIKELY(!tables)) return 0;
    struct tl_memo_key key = {caller.return_address, generation};
    uint32_t number = tl_memo_find(&tables->memos, key);
    return TL_LIKELY(number) ? number : unwind(caller, key);
}

enum tl_heap_origin tl_heap_origin_of(struct tl_caller caller) {
    const struct tl_heap_request *request = tl_heap_request;
    struct tl_heap_walk *walk = take_workspace();
    if (!walk)
        return (uintptr_t)caller.return_address < (uintptr_t)request ? TL_FROM_ALLOCATOR : TL_FROM_PROGRAM;
    tl_heap_walk(walk, caller, tables->rules);
    enum tl_heap_origin origin = tl_heap_walk_origin(walk, request);
    leave_workspace(walk);
    return origin;
}
