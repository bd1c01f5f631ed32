/* Tells the calls that an allocator makes while it serves a request from those of the program. A thread may
 * leave an allocator without returning, by longjmp or for another fiber, and a signal handler may run inside
 * one. So a request that seems to be under way is only a hint, and the stack decides. */
#ifndef TL_GUEST_AGENT_HEAP_NESTING_H
#define TL_GUEST_AGENT_HEAP_NESTING_H

#include "guest/agent/heap/request.h"
#include "guest/agent/process/calls.h"

#include <stdbool.h>

/* For when tl_heap_request is set. Forgets that request if the thread has left it. */
bool tl_heap_is_allocators_call(struct tl_caller caller);
/* Ends the thread's request without a return, so that the calls that follow count as the program's. */
void tl_heap_leave_request(void);

#endif
