/* Takes the records of system calls in order of time, pairs each begin with its end, and notes what each call
 * does to futexes, channels and processes. */
#ifndef TL_RECORDER_SOURCES_CALLS_JOINER_H
#define TL_RECORDER_SOURCES_CALLS_JOINER_H

#include "recorder/sources/calls/state.h"

/* Takes the thread's next record, which it must have. False if the thread is gone, and has been freed. */
bool tl_take_next_record(struct tl_call_state *state, struct tl_calling_thread *thread);
/* The same for a begin that no ring has held. */
void tl_take_begin(struct tl_call_state *state, struct tl_calling_thread *thread, struct tl_open_call begun,
                   struct tl_bytes data);
/* Settles what the thread's next call would have. */
void tl_settle_poll(struct tl_call_state *state, struct tl_calling_thread *thread,
                    struct tl_descriptor *next_read);
/* Writes its open calls as unfinished at that time, and frees it. */
void tl_end_caller(struct tl_call_state *state, struct tl_calling_thread *thread, uint64_t time);

#endif
