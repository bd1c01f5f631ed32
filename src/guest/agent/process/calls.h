/* What intercepts and wraps see of a call, as the routines of this processor lay it out. */
#ifndef TL_GUEST_AGENT_PROCESS_CALLS_H
#define TL_GUEST_AGENT_PROCESS_CALLS_H

#include <stdint.h>

/* Where the stack holds a call's return address and frame pointer, which is all that a stack walk needs. */
struct tl_caller {
    const uint64_t *return_address, *frame_pointer;
};

#ifdef __aarch64__
#include "guest/agent/process/aarch64/calls.h"
#else
#include "guest/agent/process/x86_64/calls.h"
#endif

static inline struct tl_caller tl_wrapped_caller(const struct tl_wrapped_call *call) {
    return (struct tl_caller){&call->return_address, &call->frame_pointer};
}

/* Runs the wrapped function, which has at most six arguments, all integers. */
static inline long tl_wrap_run(const struct tl_wrapped_call *call) {
    uintptr_t body = tl_wrapped_body(call);
    const long *arguments = call->arguments;
    return ((long (*)(long, long, long, long, long, long))body)(arguments[0], arguments[1], arguments[2],
                                                                arguments[3], arguments[4], arguments[5]);
}

#endif
