#include "guest/agent/heap/nesting.h"

#include "guest/agent/stacks/code.h"
#include "guest/agent/stacks/numbers.h"

#include <stdatomic.h>

enum { SET_BITS = 9, WAYS = 2, DISTANCE_BITS = 16 };
/* The most stack that an allocator with no unwind information is taken to use. */
enum { ALLOCATOR_REACH = 2048 };

enum origin {
    FROM_ALLOCATOR,
    FROM_HANDLER, /* of a signal, which may have interrupted the allocator */
    FROM_PROGRAM, /* the stack does not lead to the request */
};

/* Calls that were found to be an allocator's: a return address, above its distance from the request. */
static _Atomic uint64_t known_calls[1 << SET_BITS][WAYS];

void tl_heap_leave_request(void) {
    if (!tl_heap_request) return;
    tl_stack_abandon(tl_heap_request);
    tl_heap_thread.has_left = true;
    tl_heap_request = NULL;
}

/* The next word from `*index` on that holds the return address of a stack frame. A signal's frame has none.
 */
static bool find_return(const struct tl_stack_walk *walk, size_t *index, uint64_t address) {
    for (; *index < TL_MIN(walk->word_count, TL_COUNT(walk->words)); ++*index)
        if (!((walk->words[*index].value ^ (address + 1)) & ~walk->unwinder.signature_bits)) return true;
    return false;
}

static enum origin origin_in(struct tl_stack_walk *walk, const struct tl_heap_request *request) {
    bool is_in_handler = false;
    for (size_t frame = 0, word = 0; frame < walk->done.count; frame++) {
        is_in_handler = is_in_handler || !find_return(walk, &word, walk->addresses[frame]);
        if (tl_stack_code_is_agents(walk->addresses[frame] & ~walk->unwinder.signature_bits))
            return is_in_handler ? FROM_HANDLER : FROM_ALLOCATOR;
    }
    if (is_in_handler) return walk->done.end == TL_WALK_WHOLE ? FROM_PROGRAM : FROM_HANDLER;
    if (walk->done.end != TL_WALK_CUT) return FROM_PROGRAM;
    /* Code with no unwind information may be in the way. */
    bool is_near = (uintptr_t)request - walk->words[0].address < ALLOCATOR_REACH;
    return is_near && tl_stack_walk_can_read(walk, (uintptr_t)request) && request->self == request
               ? FROM_ALLOCATOR
               : FROM_PROGRAM;
}

/* Who made the call, given the request that the thread last began. */
static enum origin origin_of(struct tl_caller caller) {
    const struct tl_heap_request *request = tl_heap_request;
    struct tl_walk_start start = tl_walk_start_at(caller);
    struct tl_stack_walk *walk = tl_stack_borrow_walk(&start, request);
    if (!walk) return (uintptr_t)caller.return_address < (uintptr_t)request ? FROM_ALLOCATOR : FROM_PROGRAM;
    enum origin origin = origin_in(walk, request);
    tl_stack_return_walk(walk);
    return origin;
}

bool tl_heap_is_allocators_call(struct tl_caller caller) {
    uint64_t words = ((uintptr_t)tl_heap_request - (uintptr_t)caller.return_address) / sizeof(uint64_t);
    uint64_t call = *caller.return_address << DISTANCE_BITS | words;
    bool is_near = !(words >> DISTANCE_BITS);
    _Atomic uint64_t *set = known_calls[call * 0x9e3779b97f4a7c15 >> (64 - SET_BITS)];
    if (is_near && (set[0] == call || set[1] == call)) return true;
    enum origin origin = origin_of(caller);
    if (origin == FROM_PROGRAM) tl_heap_leave_request();
    if (origin == FROM_ALLOCATOR && is_near) set[1] = atomic_exchange(&set[0], call);
    return origin == FROM_ALLOCATOR;
}
