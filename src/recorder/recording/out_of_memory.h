/* What the recorder does when it has little memory, or none. */
#ifndef TL_RECORDER_RECORDING_OUT_OF_MEMORY_H
#define TL_RECORDER_RECORDING_OUT_OF_MEMORY_H

#include "core/ring/arena.h"

#include <sys/types.h>

/* From now on, running out of memory ends the recorder with TL_EXIT_RECORDER_FAILED. Call it before any
 * thread starts. */
void tl_out_of_memory_prepare(void);
/* Before it ends so, the recorder stops this arena and waits for this child. Either may be 0. */
void tl_out_of_memory_watch(const struct tl_arena_view *view, pid_t program);

#endif
