/* Finds the thread that an open wait is waiting for, so that a hang can be explained. */
#ifndef TL_RECORDER_SOURCES_CALLS_HOLDERS_H
#define TL_RECORDER_SOURCES_CALLS_HOLDERS_H

#include "recorder/sources/calls/state.h"

/* Reads a lock's owner from the program's memory, less often as the wait gets older. The program may be
 * killed at any moment, so this cannot wait for the end. */
void tl_look_for_holder(struct tl_call_state *state, const struct tl_calling_thread *thread,
                        struct tl_open_call *call, uint64_t now);
/* A thread's id in the capture, or 0. */
uint32_t tl_holder_of(struct tl_call_state *state, const struct tl_calling_thread *thread,
                      const struct tl_open_call *call);
/* The id of a process's first thread; 0 if the capture does not have that process. */
uint32_t tl_main_thread_of(struct tl_call_state *state, uint32_t pid, uint64_t time);

#endif
