/* Decides whether a call has waited and what ended that wait, and writes the wait and the wake. */
#ifndef TL_RECORDER_SOURCES_CALLS_WAKERS_H
#define TL_RECORDER_SOURCES_CALLS_WAKERS_H

#include "recorder/sources/calls/state.h"

/* For a call that has ended. A poll's descriptors are the thread's `ready` ones. */
void tl_write_ended_wait(struct tl_call_state *state, struct tl_calling_thread *thread,
                         const struct tl_open_call *call, int32_t result);
/* For one that has not, by `time`. */
void tl_write_open_wait(struct tl_call_state *state, const struct tl_calling_thread *thread,
                        const struct tl_open_call *call, enum tl_wait_outcome outcome, uint64_t time);

#endif
