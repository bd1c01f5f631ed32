#include "guest/agent/stacks/numbers.h"

#include "core/ring/fixed_state.h"
#include "guest/agent/process/tables.h"
#include "guest/agent/stacks/code.h"

enum {
    WORKSPACES = 128,
    RULES = 16384,
    SHRINK_BITS = 4,
    KNOWN_WAYS = 8,
    PLACE_BITS = 22,
    FEW_PLACE_BITS = 17,
    WORDS_A_STACK_BITS = 3
};
enum { FREE_WORKSPACE, ABANDONED_WORKSPACE };

static const uint64_t GOLDEN = 0x9e3779b97f4a7c15;

/* These lie in one mapping, most of whose pages are never touched. */
static struct tl_memos memos;
static struct tl_unwind_cache_entry *rules;
static struct tl_stack_walk *workspaces;
static struct holder { _Alignas(64) _Atomic uintptr_t owner; } * holders;
/* Each entry is the low bits of a stack's hash, above its place in the log. A stack that is pushed out of
 * this table or the log is defined again. */
static _Atomic uint64_t *known;
/* A ring of stacks: each is its generation, depth and number in one word, and then its addresses. */
static _Atomic uint64_t *stack_log;
static size_t rule_count, workspace_count;
static unsigned known_bits, log_bits;

static _Alignas(64) _Atomic uint64_t log_end;
static _Alignas(64) _Atomic uint32_t generation;

void tl_stack_numbers_start(enum tl_stack_room room) {
    unsigned shrink = room == TL_LITTLE_ROOM ? SHRINK_BITS : 0;
    size_t set_count = 1U << (TL_MEMO_SET_BITS - shrink);
    rule_count = RULES >> shrink;
    workspace_count = WORKSPACES >> shrink;
    log_bits = room == TL_ROOM_FOR_HEAP ? PLACE_BITS : FEW_PLACE_BITS - shrink;
    known_bits = log_bits - WORDS_A_STACK_BITS;
    size_t words = (1U << known_bits) + (1U << log_bits) + TL_STACK_DEPTH;
    workspaces =
        tl_table_map(workspace_count * (sizeof *workspaces + sizeof *holders) +
                     set_count * sizeof *memos.sets + rule_count * sizeof *rules + words * sizeof *known);
    if (!workspaces) return;
    holders = (void *)(workspaces + workspace_count);
    memos.sets = (void *)(holders + workspace_count);
    memos.set_mask = set_count - 1;
    rules = (void *)(memos.sets + set_count);
    known = (void *)(rules + rule_count);
    stack_log = known + (1U << known_bits);
}

void tl_stack_numbers_forget(void) {
    if (!workspaces) return;
    tl_unwinder_forget(&(struct tl_unwinder){.cache = rules, .cache_size = rule_count});
    generation++;
}

static struct tl_stack_walk *take_workspace_that_is(uintptr_t state, const void *owner) {
    size_t first = (uintptr_t)__builtin_thread_pointer() * GOLDEN >> 32;
    for (size_t i = 0; i < workspace_count; i++) {
        size_t workspace = (first + i) % workspace_count;
        _Atomic uintptr_t *holder = &holders[workspace].owner;
        if (*holder == state && atomic_compare_exchange_strong(holder, &(uintptr_t){state}, (uintptr_t)owner))
            return &workspaces[workspace];
    }
    return NULL;
}

/* A workspace holds the memory for one walk. Each thread tries its own first. An abandoned one comes last, as
 * a fiber may yet return to it. */
struct tl_stack_walk *tl_stack_borrow_walk(const struct tl_walk_start *start, const void *owner) {
    if (!workspaces || !owner) return NULL;
    struct tl_stack_walk *walk = take_workspace_that_is(FREE_WORKSPACE, owner);
    if (!walk) walk = take_workspace_that_is(ABANDONED_WORKSPACE, owner);
    if (walk) tl_stack_walk(walk, start, rules, rule_count);
    return walk;
}

void tl_stack_return_walk(const struct tl_stack_walk *walk) {
    /* Pairs with the exchange that takes it. */
    atomic_store_explicit(&holders[walk - workspaces].owner, FREE_WORKSPACE, memory_order_release);
}

void tl_stack_abandon(const void *owner) {
    for (size_t workspace = 0; workspaces && workspace < workspace_count; workspace++) {
        _Atomic uintptr_t *holder = &holders[workspace].owner;
        if (*holder == (uintptr_t)owner)
            atomic_compare_exchange_strong(holder, &(uintptr_t){(uintptr_t)owner}, ABANDONED_WORKSPACE);
    }
}

static uint64_t hash_of(const struct tl_stack_walk *walk) {
    uint64_t hash = generation * GOLDEN;
    for (size_t i = 0; i < walk->done.count; i++) {
        hash = (hash ^ walk->addresses[i]) * GOLDEN;
        hash ^= hash >> 32;
    }
    return hash;
}

/* The first word of a stack in the log, without the stack's number. Its top bit tells it from an address. */
static uint64_t log_header(const struct tl_stack_walk *walk) {
    return 1ULL << 63 | (uint64_t)generation << 32 | walk->done.count << TL_SITE_BITS;
}

/* The number of the stack at that place if it is the walk's, or else 0. */
static uint32_t match_in_log(const struct tl_stack_walk *walk, size_t place) {
    uint64_t header = stack_log[place], number = header ^ log_header(walk);
    if (number >= TL_MAX_SITES) return 0;
    for (size_t i = 0; i < walk->done.count; i++)
        if (stack_log[place + 1 + i] != walk->addresses[i]) return 0;
    return stack_log[place] == header ? (uint32_t)number : 0;
}

/* Returns the stack's place in the log. The stack has no number yet. */
static size_t add_to_log(const struct tl_stack_walk *walk) {
    size_t place = atomic_fetch_add(&log_end, 1 + walk->done.count) % (1U << log_bits);
    stack_log[place] = 0;
    /* Whoever sees one of these in match_in_log sees that the header before it was overwritten. */
    for (size_t i = 0; i < walk->done.count; i++)
        atomic_store_explicit(&stack_log[place + 1 + i], walk->addresses[i], memory_order_release);
    return place;
}

/* Sends a new stack, without the agent's own frames, and returns its number; 0 if the event was lost. */
static uint32_t define(struct tl_stack_walk *walk, struct tl_arena *arena, enum tl_stack_purpose purpose) {
    uint32_t number = tl_stack_next_number(&arena->last_stack);
    if (!number) return 0;
    tl_stack_announce_earlier_modules();
    size_t count = 0;
    for (size_t i = 0; i < walk->done.count; i++)
        if (!tl_stack_code_is_agents(walk->addresses[i]))
            walk->addresses[count++] = tl_stack_code_place(walk->addresses[i]);
    tl_ring_send_record(
        &(struct tl_raw_event){TL_TAG(TL_SLOT_STACK, number), (uint32_t)(count * sizeof(uint64_t)),
                               .words = {walk->done.end != TL_WALK_WHOLE, purpose}, .data = walk->addresses});
    const struct tl_ring *ring = tl_ring_current();
    return ring && !ring->lost ? number : 0;
}

static uint32_t number_of(struct tl_stack_walk *walk, struct tl_arena *arena, enum tl_stack_purpose purpose) {
    uint64_t hash = hash_of(walk), check = hash << PLACE_BITS, header = log_header(walk);
    size_t home = hash >> (64 - known_bits), way = 0;
    for (uint64_t entry; way < KNOWN_WAYS && (entry = known[home ^ way]); way++) {
        if ((entry ^ check) >> PLACE_BITS) continue;
        uint32_t number = match_in_log(walk, entry ^ check);
        if (number) return number;
        break;
    }
    size_t place = add_to_log(walk);
    uint32_t number = define(walk, arena, purpose);
    if (!number) return 0;
    stack_log[place] = header | number;
    known[home ^ way % KNOWN_WAYS] = check | place;
    return number;
}

__attribute__((noinline)) static uint32_t unwind(const struct tl_walk_start *start, struct tl_memo_key key,
                                                 const void *owner, enum tl_stack_purpose purpose) {
    const struct tl_arena_view *view = tl_ring_arena();
    struct tl_stack_walk *walk = view ? tl_stack_borrow_walk(start, owner) : NULL;
    if (!walk) return 0;
    tl_stack_walk_keep_deciding_words(walk);
    uint32_t number = number_of(walk, view->arena, purpose);
    if (number && walk->word_count && walk->word_count <= TL_MEMO_WORDS)
        tl_memo_add(&memos, key, walk->words, walk->word_count, number);
    tl_stack_return_walk(walk);
    return number;
}

uint32_t tl_stack_of_caller(struct tl_caller caller, const void *owner) {
    if (TL_UNLIKELY(!workspaces)) return 0;
    struct tl_memo_key key = {caller.return_address, generation};
    uint32_t number = tl_memo_find(&memos, key);
    if (TL_LIKELY(number)) return number;
    struct tl_walk_start start = tl_walk_start_at(caller);
    return unwind(&start, key, owner, TL_STACK_FOR_HEAP);
}

uint32_t tl_stack_of_system_call(const struct tl_walk_start *start) {
    if (TL_UNLIKELY(!workspaces)) return 0;
    struct tl_memo_key key = {start->caller.return_address, generation};
    uint32_t number = tl_memo_find(&memos, key);
    return TL_LIKELY(number) ? number : unwind(start, key, start, TL_STACK_FOR_CALL);
}
