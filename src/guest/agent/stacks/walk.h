/* Unwinds the program's stack from within the agent, and notes which words of the stack decided the outcome.
 */
#ifndef TL_GUEST_AGENT_STACKS_WALK_H
#define TL_GUEST_AGENT_STACKS_WALK_H

#include "core/unwind/walk.h"
#include "guest/agent/process/calls.h"
#include "guest/agent/stacks/memos.h"

#include <stdbool.h>

enum { TL_STACK_DEPTH = 128 };

/* All that a walk needs, which would not fit on a small stack. One thread at a time. */
struct tl_stack_walk {
    _Alignas(64) uint8_t spare_stack[24 << 10];
    struct tl_unwinder unwinder;
    struct tl_registers registers;
    uint64_t low, high; /* pages around the stack pointer that have been found readable */
    uint64_t sure_high; /* the end of those that are the stack's own, and so last as long as it does */

    struct tl_walk done;
    uint64_t addresses[TL_STACK_DEPTH];
    struct tl_stack_word words[2 * TL_STACK_DEPTH + 2];
    size_t word_count; /* more than they hold, if some are missing */
};

/* Where a walk starts. `link` is the saved link register, or NULL if the return address says it all. */
struct tl_walk_start {
    struct tl_caller caller;
    uint64_t sp;
    const uint64_t *link;
};

static inline struct tl_walk_start tl_walk_start_at(struct tl_caller caller) {
    return (struct tl_walk_start){caller, tl_caller_sp(caller), NULL};
}

/* All threads share `rules`. */
void tl_stack_walk(struct tl_stack_walk *walk, const struct tl_walk_start *start,
                   struct tl_unwind_cache_entry *rules, size_t rule_count);
/* After that, leaves in `words` just those that tell this stack from others. If they will not do, or may not
 * be read again, `word_count` is more than they hold. */
void tl_stack_walk_keep_deciding_words(struct tl_stack_walk *walk);
/* Whether the word at that address can be read, during or after a walk. */
bool tl_stack_walk_can_read(struct tl_stack_walk *walk, uint64_t address);

/* Copies the program's memory if it can be read. That takes a system call unless it lies in the part of the
 * thread's stack that has been walked. `size` is at most a page. */
bool tl_stack_peek(void *to, uint64_t address, size_t size);

#endif
