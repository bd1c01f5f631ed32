/* Finds the waits that were under way before an attach, which no probe has seen begin. They are all that a
 * process that hangs has to show. */
#ifndef TL_RECORDER_SOURCES_CALLS_EARLIER_WAITS_H
#define TL_RECORDER_SOURCES_CALLS_EARLIER_WAITS_H

#include "recorder/sources/calls/state.h"

/* Call it before the agents begin to write, without the sink's lock. It opens a call for each thread of the
 * process and of its descendants that /proc shows to be blocked in one. */
void tl_take_earlier_waits(struct tl_call_state *state, uint32_t pid);

#endif
