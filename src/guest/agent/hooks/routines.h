/* The routines of core/protocol/plan.h, and the C that they call. */
#ifndef TL_GUEST_AGENT_HOOKS_ROUTINES_H
#define TL_GUEST_AGENT_HOOKS_ROUTINES_H

#include "core/protocol/plan.h"
#include "guest/agent/process/calls.h"

#include <stdbool.h>

void tl_routine_event(void);
void tl_routine_tail(void);
void tl_routine_tail_pending(void);
void tl_routine_if_pending(void);
void tl_routine_indirect(void);
void tl_routine_indirect_if_pending(void);
void tl_routine_intercept(void);
void tl_routine_system_call(void);

/* Whether an exit of a followed function at this stack pointer would be recorded. */
bool tl_is_pending(uint64_t sp);

/* Handles a call of an intercepted function. Returns true if it has done the function's work and set the
 * result. */
bool tl_intercept(enum tl_intercept intercept, struct tl_intercept_call *call);

#endif
