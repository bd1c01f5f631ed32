/* Finds the system calls of the C library that the agent watches. Each stays where it is, between a probe on
 * every way into it and one on the way out: seccomp filters, debuggers and cancellation go by its address,
 * and a thread that blocks there is in none of our code. */
#ifndef TL_CODE_PLAN_SYSTEM_CALLS_H
#define TL_CODE_PLAN_SYSTEM_CALLS_H

#include "code/plan/wish_list.h"

/* What the planner's map of system calls holds for an address, besides TL_PROBE_CANCELLABLE. */
enum { TL_AT_CALL = 1 << 8, TL_AFTER_CALL = 1 << 9 };

/* Does nothing unless the module holds the C library, or is libgomp, which has futex calls of its own. With
 * `follows`, the exits of those functions are watched too, as a later plan could not add that. */
void tl_wish_system_calls(struct tl_wish_list *list, bool follows);

#endif
