/* Writes samples and switches for which no kernel events tell what is mapped where. One thread at a time. */
#ifndef TL_RECORDER_FALLBACK_WITNESS_H
#define TL_RECORDER_FALLBACK_WITNESS_H

#include "recorder/stacks.h"

/* Set the first two and zero the rest. */
struct tl_witness {
    struct tl_sink *sink;
    struct tl_stacks *stacks;
    struct tl_map code_hashes; /* by pid */
};

/* Reads the process's mappings, and passes them on if its code has changed. */
void tl_witness_look_at_code(struct tl_witness *witness, uint32_t pid);
void tl_witness_forget(struct tl_witness *witness, uint32_t pid);
/* The event's time and duration are in nanoseconds. */
void tl_witness_write(const struct tl_witness *witness, uint32_t pid, uint32_t tid, struct tl_event event);

#endif
