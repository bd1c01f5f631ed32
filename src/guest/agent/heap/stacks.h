/* Gives the stacks of allocations their numbers, and tells the recorder of each new one. Any thread. */
#ifndef TL_GUEST_AGENT_HEAP_STACKS_H
#define TL_GUEST_AGENT_HEAP_STACKS_H

#include "guest/agent/heap/walk.h"

void tl_heap_stacks_start(void);
/* The number of the caller's stack, or 0. These two take under 2 KB of the thread's stack, and need a
 * tl_heap_request. */
uint32_t tl_heap_stack_of(struct tl_caller caller);
enum tl_heap_origin tl_heap_origin_of(struct tl_caller caller);
/* The thread has left that request, perhaps in the middle of a walk. */
void tl_heap_stacks_abandon(const struct tl_heap_request *request);
/* Drops all cached stacks and unwind rules, as a module is gone and other code may take its place. */
void tl_heap_stacks_forget(void);

#endif
