/* Tells the recorder which coroutine a function runs. See core/ring/coroutine_events.h. */
#ifndef TL_GUEST_AGENT_INTERCEPTS_COROUTINES_H
#define TL_GUEST_AGENT_INTERCEPTS_COROUTINES_H

#include "guest/agent/process/calls.h"

/* Ignores a tag that is not of core/protocol/coroutine_intercepts.h. */
void tl_coroutine_intercept(uint32_t tag, const struct tl_intercept_call *call);

#endif
