/* Turns the agents' numbers for stacks into the capture's stacks. One thread at a time, without the sink's
 * lock. */
#ifndef TL_RECORDER_SOURCES_HEAP_NAMES_H
#define TL_RECORDER_SOURCES_HEAP_NAMES_H

#include "core/ingest/heap_queue.h"
#include "recorder/stacks/stack_writer.h"

/* Set `frames`, and zero the rest. */
struct tl_heap_names {
    struct tl_stack_writer *stack_writer;
    struct tl_mapped_files files;
    struct tl_map modules;                       /* files, by number */
    TL_ARRAY(uint32_t) stacks;                   /* the capture's, by number; 0 until defined */
    TL_ARRAY(struct tl_heap_definition) waiting; /* stacks whose modules are not all defined */
};

/* Takes over the queue's definitions. If `is_final`, no stack waits for a module any longer. */
void tl_heap_names_learn(struct tl_heap_names *names, struct tl_heap_queue *queue, bool is_final);
void tl_heap_names_release(struct tl_heap_names *names);

static inline uint32_t tl_heap_names_stack(const struct tl_heap_names *names, uint32_t number) {
    return number < names->stacks.count ? names->stacks.items[number] : 0;
}

#endif
