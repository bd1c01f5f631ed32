/* The events that a program keeps in its own memory: raw slots, in blocks that each belong to one thread.
 * Blocks are mapped a chunk at a time. When all are full and no more may be mapped, the oldest is used again.
 * A forked child starts with none. */
#ifndef TL_GUEST_ZONES_STORE_H
#define TL_GUEST_ZONES_STORE_H

#include "guest/zones/library.h"

enum { TL_BLOCK_SIZE = 32768, TL_BLOCK_HEADER_SIZE = 512, TL_BLOCKS_IN_CHUNK = 32 };
enum { TL_LEAST_STORE_SIZE = 1 << 20 };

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

/* Below the library's `mapped_blocks`. */
static inline struct tl_block *tl_store_block(const struct tl_library *library, size_t index) {
    return &library->chunks[index / TL_BLOCKS_IN_CHUNK][index % TL_BLOCKS_IN_CHUNK];
}

/* Maps the first blocks, under the lock. The library's `mapped_blocks` stays 0 if that fails. */
void tl_store_map(struct tl_library *library);
/* Writes an event that could not be written inline. */
void tl_store_write(const struct tl_raw_event *event);
/* The calling thread's name has changed. */
void tl_store_rename(struct tl_library *library);

#endif
