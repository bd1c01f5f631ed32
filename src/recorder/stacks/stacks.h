/* stacks/ turns registers and stack memory into the capture's named stacks. Two threads share the work. The
 * unwinding thread, which belongs to the source of samples, calls these functions and walks the stacks. The
 * symbolizer's thread names them and writes the events. Each process's address space is followed as it
 * changes, so give events in the order of their times, which are CLOCK_MONOTONIC's. Both threads take the
 * sink's lock when they write. */
#ifndef TL_RECORDER_STACKS_STACKS_H
#define TL_RECORDER_STACKS_STACKS_H

#include "core/unwind/walk.h"
#include "recorder/ingest/options.h"
#include "recorder/ingest/sink.h"
#include "recorder/system/maps.h"

struct tl_stacks;

struct tl_stacks *tl_stacks_new(struct tl_sink *sink, const struct tl_recording_options *options);
/* Names what is still unnamed, and warns of what could not be named. Call it without the sink's lock. */
void tl_stacks_finish(struct tl_stacks *stacks);

/* Notes a mapping of executable memory, which replaces whatever was there. */
void tl_stacks_map(struct tl_stacks *stacks, uint32_t pid, uint64_t ns, const struct tl_mapping *mapping);
/* Reads the mappings from /proc, for a process whose mapping events were missed. */
void tl_stacks_read_maps(struct tl_stacks *stacks, uint32_t pid, uint64_t ns);
void tl_stacks_fork(struct tl_stacks *stacks, uint32_t parent_pid, uint32_t pid);
void tl_stacks_exec(struct tl_stacks *stacks, uint32_t pid);
void tl_stacks_exit(struct tl_stacks *stacks, uint32_t pid);

struct tl_raw_stack {
    uint32_t pid;
    uint64_t ns;
    const struct tl_registers *registers; /* NULL if there is no user part; may know just pc and sp */
    const struct tl_memory *memory;
    const uint64_t *kernel; /* innermost first */
    size_t kernel_count;
    uint64_t period_ns; /* of a sample; else 0 */
};

/* Returns a number for the stack, which only tl_stacks_write understands; 0 for an empty one. */
uint32_t tl_stacks_add(struct tl_stacks *stacks, const struct tl_raw_stack *stack);
/* Writes a sample, switch or allocation whose `stack` is such a number, as soon as that stack is named. Any
 * thread, with or without the sink's lock. */
void tl_stacks_write(struct tl_stacks *stacks, const struct tl_event *event);
/* Passes on a source's progress, which reaches the sink after the events that were given before it. */
void tl_stacks_progress(struct tl_stacks *stacks, struct tl_progress_record progress);

#endif
