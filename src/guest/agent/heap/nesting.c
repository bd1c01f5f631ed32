#include "guest/agent/heap/nesting.h"

#include "guest/agent/heap/stacks.h"

#include <stdatomic.h>

enum { SET_BITS = 9, WAYS = 2, DISTANCE_BITS = 16 };

/* Calls that were found to be an allocator's: a return address, above its distance from the request. */
static _Atomic uint64_t known_calls[1 << SET_BITS][WAYS];

void tl_heap_leave_request(void) {
    if (!tl_heap_request) return;
    tl_heap_stacks_abandon(tl_heap_request);
    tl_heap_thread.has_left = true;
    tl_heap_request = NULL;
}

bool tl_heap_is_allocators_call(struct tl_caller caller) {
    uint64_t words = ((uintptr_t)tl_heap_request - (uintptr_t)caller.return_address) / sizeof(uint64_t);
    uint64_t call = *caller.return_address << DISTANCE_BITS | words;
    bool is_near = !(words >> DISTANCE_BITS);
    _Atomic uint64_t *set = known_calls[call * 0x9e3779b97f4a7c15 >> (64 - SET_BITS)];
    if (is_near && (set[0] == call || set[1] == call)) return true;
    enum tl_heap_origin origin = tl_heap_origin_of(caller);
    if (origin == TL_FROM_PROGRAM) tl_heap_leave_request();
    if (origin == TL_FROM_ALLOCATOR && is_near) set[1] = atomic_exchange(&set[0], call);
    return origin == TL_FROM_ALLOCATOR;
}
