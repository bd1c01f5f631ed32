/* Wraps: intercepts from TL_FIRST_WRAP on, for which the agent runs the function itself and so sees its
 * result.
 *
 * A wrapper runs at the function's entry, before any hook of it, and must keep errno and the vector
 * registers. The caller gets back every register but that of the result. Unwinders go from the wrapper
 * straight to the caller, so an exception or a cancellation may pass through. */
#ifndef TL_GUEST_AGENT_WRAP_H
#define TL_GUEST_AGENT_WRAP_H

#include "core/protocol/plan.h"
#include "guest/agent/calls.h"

#include <stdbool.h>

/* Runs the function, which has at most six arguments, all integers. */
static inline long tl_wrap_run(const struct tl_wrapped_call *call) {
    uintptr_t body = tl_wrapped_body(call);
    const long *arguments = call->arguments;
    return ((long (*)(long, long, long, long, long, long))body)(arguments[0], arguments[1], arguments[2],
                                                                arguments[3], arguments[4], arguments[5]);
}

/* True if it has run the function and set the result; otherwise the function runs as usual. */
bool tl_wrap(enum tl_intercept intercept, struct tl_wrapped_call *call);

#endif
