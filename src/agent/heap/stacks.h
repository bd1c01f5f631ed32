/* Gives the stacks of allocations their numbers, and tells the recorder of each new one. Any thread. */
#ifndef TL_AGENT_HEAP_STACKS_H
#define TL_AGENT_HEAP_STACKS_H

#include "agent/wrap.h"

void tl_heap_stacks_start(void);
/* Of the wrapped function's caller; 0 if it has none. Takes under 2 KB of the thread's stack. */
uint32_t tl_heap_stack_of(const struct tl_wrapped_call *call);
/* A module is gone, and other code may take its place. */
void tl_heap_stacks_forget(void);

#endif
