/* Queues the records of core/ring/heap_records.h for the recorder's heap thread, which names their stacks and
 * writes them. */
#ifndef TL_CORE_INGEST_HEAP_QUEUE_H
#define TL_CORE_INGEST_HEAP_QUEUE_H

#include "core/base/buffer.h"
#include "core/format/tick/heap_marks.h"
#include "core/ingest/stack_definitions.h"
#include "core/ring/heap_records.h"

struct tl_heap_block {
    uint64_t time, address, size;
    uint32_t thread;
    uint32_t stack : TL_SITE_BITS, action : 8;
};

/* Consecutive blocks of one process, up to the index `end`. */
struct tl_heap_run {
    uint32_t process;
    size_t end;
};

/* All zeros is an empty one. */
struct tl_heap_queue {
    TL_ARRAY(struct tl_heap_block) blocks;
    TL_ARRAY(struct tl_heap_run) runs;
    struct tl_stack_definitions definitions;
};

static inline bool tl_is_heap_record(uint32_t kind) {
    return kind >= TL_SLOT_BLOCK && kind < TL_SLOT_STACK;
}

/* Takes slots up to the first that is no heap block, and returns how many it took. */
size_t tl_ingester_take_blocks(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                               const struct tl_slot *slots, size_t count);
/* These two do nothing unless the heap is recorded. */
void tl_ingester_mark_heap(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                           enum tl_heap_mark mark, uint64_t time);
/* Call it before tl_ingester_end_thread. It marks the end of the heap, if the process has ended. */
void tl_ingester_end_heap(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                          bool has_died, uint64_t time);

#endif
