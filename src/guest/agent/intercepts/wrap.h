/* Wraps: intercepts from TL_FIRST_WRAP on, for which the agent runs the function itself and so sees its
 * result.
 *
 * A wrapper runs at the function's entry, before any hook of it, and must keep errno and the vector
 * registers. The caller gets back every register but that of the result. Unwinders go from the wrapper
 * straight to the caller, so an exception or a cancellation may pass through. */
#ifndef TL_GUEST_AGENT_INTERCEPTS_WRAP_H
#define TL_GUEST_AGENT_INTERCEPTS_WRAP_H

#include "core/protocol/plan.h"
#include "guest/agent/process/calls.h"

#include <stdbool.h>

/* True if it has run the function and set the result; otherwise the function runs as usual. */
bool tl_wrap(enum tl_intercept intercept, struct tl_wrapped_call *call);

#endif
