/* Reads a thread's name from /proc. */
#ifndef TL_RECORDER_SYSTEM_THREAD_NAME_H
#define TL_RECORDER_SYSTEM_THREAD_NAME_H

#include "core/ring/arena.h"

/* False, with an empty name, if the thread has ended. */
bool tl_read_thread_name(uint32_t pid, uint32_t tid, char name[TL_NAME_SIZE]);

#endif
