/* Writes the reads, writes and syncs of `record --io`. */
#ifndef TL_RECORDER_SOURCES_CALLS_IO_H
#define TL_RECORDER_SOURCES_CALLS_IO_H

#include "recorder/sources/calls/state.h"

/* `result` is the call's, unless its act has no end. Other calls than those are passed over. */
void tl_write_io(struct tl_call_state *state, const struct tl_open_call *call, int32_t result);

#endif
