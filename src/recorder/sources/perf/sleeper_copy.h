/* Reads the stack of a blocked thread without waking it. Any thread. */
#ifndef TL_RECORDER_SOURCES_PERF_SLEEPER_COPY_H
#define TL_RECORDER_SOURCES_PERF_SLEEPER_COPY_H

#include "recorder/sources/perf/perf_record.h"

#include <sys/types.h>

/* Gives the thread's pc and stack pointer, and up to TL_MAX_STACK_COPY bytes of its stack. Returns how many,
 * or a negative errno, which is EAGAIN if the thread is running. */
ssize_t tl_sleeper_copy(uint32_t pid, uint32_t tid, struct tl_registers *registers, void *stack);

#endif
