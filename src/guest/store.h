/* The events that a program keeps in its own memory: raw slots, in blocks that each belong to one thread.
 * When all blocks are full, the oldest is used again. A forked child starts with none. */
#ifndef TL_GUEST_STORE_H
#define TL_GUEST_STORE_H

#include "guest/library.h"

enum { TL_BLOCK_SIZE = 32768, TL_BLOCK_HEADER_SIZE = 512 };

struct tl_block {
    struct tl_ring ring; /* just its head, limit, mask and slots; it never wraps */
    /* The order in which blocks were taken, from 1; 0 while the header changes. A reader checks it after
     * copying. */
    _Atomic uint64_t sequence;
    uint64_t closed_at; /* 0 while its thread may write */
    uint32_t tid, thread_serial;
    uint32_t ordinal; /* among its thread's */
    char thread_name[TL_THREAD_NAME_SIZE];
    alignas(TL_BLOCK_HEADER_SIZE) uint8_t bytes[TL_BLOCK_SIZE - TL_BLOCK_HEADER_SIZE];
};

_Static_assert(sizeof(struct tl_block) == TL_BLOCK_SIZE, "the header has outgrown its room");

struct tl_store {
    uint64_t last_sequence;
    size_t next_block;
    uint32_t last_serial;
    uint64_t dropped;    /* slots, since the last clearing */
    uint64_t cleared_at; /* on the clock */
    alignas(4096) struct tl_block blocks[];
};

static inline size_t tl_store_blocks(const struct tl_library *library) {
    return (library->memory_limit - sizeof(struct tl_store)) / TL_BLOCK_SIZE;
}

/* The slow way of the memory's port. */
void tl_store_write(const struct tl_raw_event *event);
/* The calling thread's name has changed. */
void tl_store_rename(struct tl_library *library);

#endif
