/* Gathers the records of core/ring/heap_records.h, for whoever names their stacks and writes them. */
#ifndef TL_CORE_INGEST_HEAP_INBOX_H
#define TL_CORE_INGEST_HEAP_INBOX_H

#include "core/base/buffer.h"
#include "core/format/tick/heap_marks.h"
#include "core/ingest/ingester.h"
#include "core/ring/heap_records.h"

struct tl_heap_block {
    uint64_t time, address, size;
    uint32_t thread;
    uint32_t stack : TL_SITE_BITS, action : 8;
};

/* Blocks of one process that follow each other. */
struct tl_heap_run {
    uint32_t process;
    size_t end;
};

/* A stack or a module. */
struct tl_heap_definition {
    uint32_t kind, number, pid;
    uint64_t words[2];
    void *data; /* followed by a NUL; the inbox's */
    size_t size;
};

/* All zeros is an empty one. */
struct tl_heap_inbox {
    TL_ARRAY(struct tl_heap_block) blocks;
    TL_ARRAY(struct tl_heap_run) runs;
    TL_ARRAY(struct tl_heap_definition) definitions;
};

static inline bool tl_is_heap_record(uint32_t kind) {
    return kind >= TL_SLOT_BLOCK && kind <= TL_SLOT_HEAP_MODULE;
}

/* Takes blocks for as long as they last, and returns how many slots those were. */
size_t tl_ingester_take_blocks(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                               const struct tl_slot *slots, size_t count);
/* A tl_ingester_take for any of these records. */
bool tl_ingester_take_heap_record(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                                  struct tl_slot slot, const uint8_t *payload);
/* These two do nothing unless the heap is recorded. */
void tl_ingester_mark_heap(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                           enum tl_heap_mark mark, uint64_t time);
/* Before tl_ingester_end_thread. Marks the end of the process, if it has ended. */
void tl_ingester_end_heap(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                          bool has_died, uint64_t time);

#endif
