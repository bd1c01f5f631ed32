/* Unwinds the caller of a wrapped function, and notes which words of the stack decided the outcome. */
#ifndef TL_GUEST_AGENT_HEAP_WALK_H
#define TL_GUEST_AGENT_HEAP_WALK_H

#include "core/unwind/walk.h"
#include "guest/agent/heap/memos.h"
#include "guest/agent/heap/request.h"
#include "guest/agent/process/calls.h"

#include <stdbool.h>

enum { TL_HEAP_DEPTH = 128, TL_HEAP_RULES = 16384 };

/* All that a walk needs, which would not fit on a small stack. One thread at a time. */
struct tl_heap_walk {
    _Alignas(64) uint8_t spare_stack[24 << 10];
    struct tl_unwinder unwinder;
    struct tl_registers registers;
    bool is_on_spare_stack, needs_spare_stack;
    uint64_t low, high; /* pages around the stack pointer that have been found readable */

    struct tl_walk done;
    uint64_t addresses[TL_HEAP_DEPTH];
    struct tl_stack_word words[2 * TL_HEAP_DEPTH + 2];
    size_t word_count; /* more than they hold, if some are missing */
};

/* `rules` has TL_HEAP_RULES entries, which all threads share. */
void tl_heap_walk(struct tl_heap_walk *walk, struct tl_caller caller, struct tl_unwind_cache_entry *rules);
/* After that, leaves in `words` just those that tell this stack from others. */
void tl_heap_walk_keep_deciding_words(struct tl_heap_walk *walk);

enum tl_heap_origin {
    TL_FROM_ALLOCATOR,
    TL_FROM_HANDLER, /* of a signal, which may have interrupted the allocator */
    TL_FROM_PROGRAM, /* the stack does not lead to the request */
};

/* Who made the call that was walked, given the request that the thread last began. */
enum tl_heap_origin tl_heap_walk_origin(struct tl_heap_walk *walk, const struct tl_heap_request *request);

#endif
