/* Queues the records of core/ring/heap_records.h for the recorder's heap thread, which names their stacks and
 * writes them. */
#ifndef TL_CORE_INGEST_HEAP_QUEUE_H
#define TL_CORE_INGEST_HEAP_QUEUE_H

#include "core/base/buffer.h"
#include "core/format/tick/heap_marks.h"
#include "core/ingest/ingester.h"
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

/* Says which stack or module an agent means by a number. */
struct tl_heap_definition {
    uint32_t kind, number, pid;
    uint64_t words[2];
    void *data; /* followed by a NUL; the queue owns it */
    size_t size;
};

/* All zeros is an empty one. */
struct tl_heap_queue {
    TL_ARRAY(struct tl_heap_block) blocks;
    TL_ARRAY(struct tl_heap_run) runs;
    TL_ARRAY(struct tl_heap_definition) definitions;
};

static inline bool tl_is_heap_record(uint32_t kind) {
    return kind >= TL_SLOT_BLOCK && kind <= TL_SLOT_HEAP_MODULE;
}

/* Takes slots up to the first that is no heap block, and returns how many it took. */
size_t tl_ingester_take_blocks(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                               const struct tl_slot *slots, size_t count);
/* Does the work of tl_ingester_take for any heap record. */
bool tl_ingester_take_heap_record(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                                  struct tl_slot slot, const uint8_t *payload);
/* These two do nothing unless the heap is recorded. */
void tl_ingester_mark_heap(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                           enum tl_heap_mark mark, uint64_t time);
/* Call it before tl_ingester_end_thread. It marks the end of the heap, if the process has ended. */
void tl_ingester_end_heap(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                          bool has_died, uint64_t time);

#endif
