#include "guest/store.h"

#include "base/syscall.h"
#include "ring/claim.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { LEAST_MEMORY = 1 << 20, MAX_PROBES = 64 };

static struct tl_block *own_block(const struct tl_library *library) {
    const struct tl_ring_thread *thread = &tl_guest_thread(library)->memory;
    return thread->ring_epoch == library->forgotten.epoch ? (struct tl_block *)thread->ring : NULL;
}

/* A thread may write in its last block for as long as it lives. */
static bool is_in_use(const struct tl_block *block) {
    if (!block->sequence || block->closed_at) return false;
    return TL_SYSCALL(tgkill, TL_SYSCALL(getpid, 0), block->tid, 0) != -ESRCH;
}

static struct tl_block *oldest_block(const struct tl_library *library) {
    struct tl_store *store = library->store;
    for (int probes = 0; probes < MAX_PROBES; probes++) {
        struct tl_block *block = &store->blocks[store->next_block++ % tl_store_blocks(library)];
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
    struct tl_store *store = library->store;
    struct tl_guest_thread *thread = tl_guest_thread(library);
    if (!library->forgotten.epoch) library->forgotten.epoch = ++library->epochs;
    struct tl_block *last = own_block(library);
    if (last) last->closed_at = tl_clock_read(library->clock);
    if (thread->memory.ring_epoch != library->forgotten.epoch) thread->serial = ++store->last_serial;
    struct tl_block *block = oldest_block(library);
    thread->blocks++;
    thread->memory.epoch = UINT64_MAX;
    thread->memory.ring_epoch = library->forgotten.epoch;
    thread->memory.ring = block ? &block->ring : NULL;
    if (!block) return;
    /* One call is cheaper than a fault for each page. */
    if (store->next_block <= tl_store_blocks(library))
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
        library->store->dropped++;
    tl_library_unlock(library, signals);
}

void tl_store_rename(struct tl_library *library) {
    if (!library->store) return;
    uint64_t signals = tl_library_lock(library);
    struct tl_block *block = own_block(library);
    if (block) name_block(block, tl_guest_thread(library));
    tl_library_unlock(library, signals);
}

static void map_store(struct tl_library *library) {
    long size = (long)library->memory_limit;
    long store =
        TL_SYSCALL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (tl_syscall_failed(store)) return;
    tl_wipe_on_fork((void *)store, (size_t)size);
    TL_SYSCALL(madvise, store, size, MADV_DONTDUMP);
    library->store = (struct tl_store *)store;
}

static void note_switch(struct tl_library *library, bool enabled) {
    uint64_t now = tl_clock_read(library->clock);
    if (!enabled)
        library->kept_until = now;
    else if (library->kept_until <= library->store->cleared_at)
        library->kept_from = now;
}

void tickline_set_enabled(bool enabled) {
    struct tl_library *library = tl_library();
    if (!library) return;
    uint64_t signals = tl_library_lock(library);
    if (enabled && !library->store) map_store(library);
    if (library->store && enabled != !!(library->door.active & TL_TO_MEMORY)) note_switch(library, enabled);
    if (enabled && library->store)
        library->door.active |= TL_TO_MEMORY;
    else
        library->door.active &= ~(uint32_t)TL_TO_MEMORY;
    tl_subscribe_capture(library);
    tl_library_unlock(library, signals);
}

bool tickline_is_enabled(void) {
    return tl_routes(tl_library());
}

bool tickline_is_keeping(void) {
    const struct tl_library *library = tl_library();
    return library && (library->door.active & TL_TO_MEMORY);
}

int tickline_set_memory_limit(size_t bytes) {
    struct tl_library *library = tl_library();
    if (bytes < LEAST_MEMORY) return -EINVAL;
    if (!library) return -ENOMEM;
    uint64_t signals = tl_library_lock(library);
    int result = library->store ? -EBUSY : 0;
    if (!result) library->memory_limit = bytes;
    tl_library_unlock(library, signals);
    return result;
}

void tickline_clear(void) {
    struct tl_library *library = tl_library();
    if (!library || !library->store) return;
    uint64_t signals = tl_library_lock(library);
    library->store->cleared_at = tl_clock_read(library->clock);
    library->store->dropped = 0;
    tl_library_unlock(library, signals);
}
