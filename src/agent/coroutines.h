/* Tells the recorder which coroutine a function runs. See ring/coroutine_events.h. */
#ifndef TL_AGENT_COROUTINES_H
#define TL_AGENT_COROUTINES_H

#include "agent/calls.h"

/* Ignores a tag that is not of patch/coroutine_callouts.h. */
void tl_coroutine_callout(uint32_t tag, const struct tl_callout_call *call);

#endif
