/* What intercepts and wraps see of a call, as the routines of this processor lay it out. */
#ifndef TL_GUEST_AGENT_CALLS_H
#define TL_GUEST_AGENT_CALLS_H

#include <stdint.h>

/* Where the stack holds these two of the call's, which is all that a walk needs. */
struct tl_caller {
    const uint64_t *return_address, *frame_pointer;
};

#ifdef __aarch64__
#include "guest/agent/aarch64/calls.h"
#else
#include "guest/agent/x86_64/calls.h"
#endif

static inline struct tl_caller tl_wrapped_caller(const struct tl_wrapped_call *call) {
    return (struct tl_caller){&call->return_address, &call->frame_pointer};
}

#endif
