/* Writes samples and waits. No perf record announces a new mapping here, so it reads them from /proc. One
 * thread at a time. */
#ifndef TL_RECORDER_SOURCES_TIMERS_SAMPLE_WRITER_H
#define TL_RECORDER_SOURCES_TIMERS_SAMPLE_WRITER_H

#include "recorder/stacks/stacks.h"

/* Set `sink` and `stacks`, and zero the rest. */
struct tl_sample_writer {
    struct tl_sink *sink;
    struct tl_stacks *stacks;
    struct tl_map code_hashes; /* by pid: a hash of its executable mappings */
};

/* Reads the process's mappings, and passes them on if its code has changed. */
void tl_sample_writer_look_at_code(struct tl_sample_writer *writer, uint32_t pid);
void tl_sample_writer_forget(struct tl_sample_writer *writer, uint32_t pid);
/* The event's time and duration are in nanoseconds. */
void tl_sample_writer_write(const struct tl_sample_writer *writer, uint32_t pid, uint32_t tid,
                            struct tl_event event);

#endif
