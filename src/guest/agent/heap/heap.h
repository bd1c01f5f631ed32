/* `record --heap`: reports what the program allocates, maps and frees. */
#ifndef TL_GUEST_AGENT_HEAP_HEAP_H
#define TL_GUEST_AGENT_HEAP_HEAP_H

#include "core/format/tick/heap_marks.h"
#include "core/protocol/plan.h"
#include "core/ring/arena.h"
#include "guest/agent/process/calls.h"

/* Before any module is patched. */
void tl_heap_start(const struct tl_arena_view *view);
/* A tl_wrap for the intercepts up to TL_INTERCEPT_LAST_HEAP. */
bool tl_heap_wrap(enum tl_intercept intercept, struct tl_wrapped_call *call);
/* These two serve the intercept of syscall(2). The second makes any call, and returns the kernel's result. */
bool tl_heap_wants_system_call(long number);
long tl_heap_system_call(long number, const long arguments[6], struct tl_caller caller);
/* Records a mark before an exec, and after one that has failed. Safe in a vfork child. */
void tl_heap_mark_exec(enum tl_heap_mark mark);
/* From now on the C library may hand this thread's cache of free blocks to free. */
void tl_heap_end_thread(void);

#endif
