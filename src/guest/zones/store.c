#include "guest/zones/store.h"

#include "core/base/mapping.h"
#include "core/ring/claim.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
    CHUNK_SIZE = TL_BLOCKS_IN_CHUNK * TL_BLOCK_SIZE,
    DEFAULT_MEMORY = 256 << 20,
    DEFAULT_SHARE = 8, /* of a limited address space */
    MAX_PROBES = 64,
};

static struct tl_block *own_block(const struct tl_library *library) {
    const struct tl_ring_thread *thread = &tl_guest_thread(library)->memory;
    return thread->ring_epoch == library->wiped_on_fork.epoch ? (struct tl_block *)thread->ring : NULL;
}

/* A thread may write in its last block for as long as it lives. */
static bool is_in_use(const struct tl_block *block) {
    if (!block->sequence || block->closed_at) return false;
    return TL_SYSCALL(tgkill, TL_SYSCALL(getpid, 0), block->tid, 0) != -ESRCH;
}

static void map_chunk(struct tl_library *library) {
    size_t most = library->memory_limit / TL_BLOCK_SIZE;
    struct tl_block *chunk = library->mapped_blocks < most ? tl_library_map(library, CHUNK_SIZE) : NULL;
    if (!chunk) return;
    tl_wipe_on_fork(chunk, CHUNK_SIZE);
    TL_SYSCALL(madvise, (long)chunk, CHUNK_SIZE, MADV_DONTDUMP);
    library->chunks[library->mapped_blocks / TL_BLOCKS_IN_CHUNK] = chunk;
    library->mapped_blocks = TL_MIN(library->mapped_blocks + TL_BLOCKS_IN_CHUNK, most);
}

static struct tl_block *oldest_block(struct tl_library *library) {
    struct tl_store *store = &library->wiped_on_fork.store;
    for (int probes = 0; probes < MAX_PROBES; probes++) {
        if (store->next_block == library->mapped_blocks) map_chunk(library);
        struct tl_block *block = tl_store_block(library, store->next_block++ % library->mapped_blocks);
        if (is_in_use(block)) continue;
        if (!block->closed_at || block->closed_at > store->cleared_at)
            store->dropped += block->ring.head / TL_SLOT_SIZE;
        return block;
    }
    return NULL;
}

static void name_block(struct tl_block *block, const struct tl_guest_thread *thread) {
    memcpy(block->thread_name, thread->name, sizeof thread->name);
    if (!thread->name[0]) TL_SYSCALL(prctl, PR_GET_NAME, (long)block->thread_name);
}

static void take_block(struct tl_library *library) {
    struct tl_store *store = &library->wiped_on_fork.store;
    struct tl_guest_thread *thread = tl_guest_thread(library);
    if (!library->wiped_on_fork.epoch) library->wiped_on_fork.epoch = ++library->epochs;
    struct tl_block *last = own_block(library);
    if (last) last->closed_at = tl_clock_read(library->clock);
    if (thread->memory.ring_epoch != library->wiped_on_fork.epoch) thread->serial = ++store->last_serial;
    struct tl_block *block = oldest_block(library);
    thread->blocks++;
    thread->memory.epoch = UINT64_MAX;
    thread->memory.ring_epoch = library->wiped_on_fork.epoch;
    thread->memory.ring = block ? &block->ring : NULL;
    if (!block) return;
    /* One call is cheaper than a fault for each page. */
    if (store->next_block <= library->mapped_blocks)
        TL_SYSCALL(madvise, (long)block, sizeof *block, MADV_POPULATE_WRITE);
    block->sequence = 0;
    /* A dump that sees any of what follows sees the 0 too. Pairs with the fence in write_block. */
    atomic_thread_fence(memory_order_release);
    block->ring.head = block->closed_at = 0;
    block->ring.limit = sizeof block->bytes;
    block->ring.mask = TL_BLOCK_SIZE - 1;
    block->ring.slots = block->bytes;
    block->tid = last ? last->tid : (uint32_t)TL_SYSCALL(gettid, 0);
    block->thread_serial = thread->serial;
    block->ordinal = thread->blocks;
    name_block(block, thread);
    block->sequence = ++store->last_sequence;
    void *rseq_cs = tl_claim_rseq_cs();
    if (!rseq_cs || library->clock != TL_CLOCK_CYCLES) return;
    thread->memory.rseq_cs = rseq_cs;
    thread->memory.epoch = thread->memory.ring_epoch;
}

void tl_store_write(const struct tl_raw_event *event) {
    struct tl_library *library = tl_started_library;
    uint64_t signals = tl_library_lock(library);
    struct tl_block *block = own_block(library);
    if (!block || block->ring.head + tl_raw_event_size(event) > block->ring.limit) take_block(library);
    block = own_block(library);
    if (block)
        tl_ring_put(&block->ring, event, event->time ? event->time : tl_clock_read(library->clock));
    else
        library->wiped_on_fork.store.dropped++;
    tl_library_unlock(library, signals);
}

void tl_store_rename(struct tl_library *library) {
    if (!library->mapped_blocks) return;
    uint64_t signals = tl_library_lock(library);
    struct tl_block *block = own_block(library);
    if (block) name_block(block, tl_guest_thread(library));
    tl_library_unlock(library, signals);
}

void tl_store_map(struct tl_library *library) {
    if (!library->memory_limit)
        library->memory_limit =
            TL_MAX(TL_MIN(DEFAULT_MEMORY, tl_address_space_limit() / DEFAULT_SHARE), TL_LEAST_STORE_SIZE);
    size_t size = (library->memory_limit / CHUNK_SIZE + 1) * sizeof(void *);
    library->chunks = (struct tl_block **)tl_library_map(library, size);
    if (library->chunks) map_chunk(library);
    if (library->chunks && !library->mapped_blocks) tl_pages_unmap((void *)library->chunks, size);
}
