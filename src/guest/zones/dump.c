/* Writes the store as a capture, a block at a time, while threads go on filling it. */
#include "guest/zones/store.h"

#include "core/base/attempt.h"
#include "core/base/replace.h"
#include "core/ingest/ingester.h"
#include "core/ring/claim.h"
#include "guest/zones/start.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CLOCK_SLACK = 1000000000 };

/* A block as it was when the dump began. */
struct listed {
    uint64_t sequence, size;
    const struct tl_block *block;
};

struct dumped_thread {
    struct tl_ingested_thread ingested;
    uint32_t last_ordinal;
    bool lives; /* or did, when the dump began */
};

struct dump {
    struct tl_library *library;
    struct tl_writer_options options;
    uint64_t now, cleared_at, dropped;
    TL_ARRAY(struct listed) blocks;
    struct tl_map sites, threads; /* by the number in events; by serial */
    struct tl_catalog_writer catalog;
    struct tl_thread_table thread_table;
    struct tl_ingester ingester;
    struct tl_ingested_process process;
    struct tl_block copy;
    uint8_t payload[TL_BLOCK_SIZE];
};

static int by_sequence(const void *left, const void *right) {
    return TL_COMPARE(((const struct listed *)left)->sequence, ((const struct listed *)right)->sequence);
}

static void list_blocks(struct dump *dump) {
    struct tl_library *library = dump->library;
    const struct tl_store *store = &library->wiped_on_fork.store;
    /* Nothing may be allocated under the lock. Blocks that are mapped meanwhile are newer than the dump. */
    size_t count = library->mapped_blocks;
    TL_RESERVE(&dump->blocks, count);
    uint64_t signals = tl_library_lock(library);
    dump->cleared_at = store->cleared_at;
    dump->dropped = store->dropped;
    for (size_t i = 0; i < TL_MIN(store->next_block, count); i++) {
        const struct tl_block *block = tl_store_block(library, i);
        if (block->sequence && (!block->closed_at || block->closed_at >= store->cleared_at))
            TL_PUSH(&dump->blocks, (struct listed){block->sequence, block->ring.head, block});
    }
    tl_library_unlock(library, signals);
    TL_SORT(&dump->blocks, by_sequence);
}

static bool read_site(const void *context, uint32_t number, struct tl_shared_site_copy *copy) {
    const struct dump *dump = context;
    const struct tl_own_site *site = (const struct tl_own_site *)(uintptr_t)tl_map_get(&dump->sites, number);
    if (!site) return false;
    copy->site = (struct tl_shared_site){.line = site->line,
                                         .colour = site->colour,
                                         .kind = site->kind,
                                         .parent = site->parent ? site->parent->number : 0,
                                         .status = (site->parent ? site->parent : site)->status};
    memcpy(copy->name, site->name, strlen(site->name) + 1);
    memcpy(copy->file, site->file, strlen(site->file) + 1);
    return true;
}

static struct dumped_thread *thread_of(struct dump *dump, const struct tl_block *block) {
    struct dumped_thread *thread =
        (struct dumped_thread *)(uintptr_t)tl_map_get(&dump->threads, block->thread_serial);
    if (!thread) {
        thread = TL_NEW(struct dumped_thread);
        tl_map_set(&dump->threads, block->thread_serial, (uintptr_t)thread);
        tl_ingester_add_thread(&dump->ingester, &thread->ingested, &dump->process, block->tid, 0);
        thread->lives = tgkill(getpid(), (pid_t)block->tid, 0) == 0;
    } else if (block->ordinal != thread->last_ordinal + 1) {
        tl_ingester_lose(&dump->ingester, &thread->ingested, TL_LOSS_OVERWRITTEN, 0); /* counted at the end */
    }
    tl_ingester_name_thread(&dump->ingester, &thread->ingested, block->thread_name, TL_THREAD_NAME_SIZE,
                            TL_NAME_CHOSEN);
    thread->last_ordinal = block->ordinal;
    return thread;
}

static void write_slots(struct dump *dump, const struct tl_slot *slots, size_t count) {
    size_t at = 0;
    uint64_t origin = dump->library->start.ticks;
    while (at < count && tl_slot_time(slots[at], origin) + origin < dump->cleared_at)
        at += 1 + tl_slot_payload(slots[at]) / TL_SLOT_SIZE;
    if (at >= count) return;
    struct tl_ingested_thread *thread = &thread_of(dump, &dump->copy)->ingested;
    while (at < count) {
        struct tl_pairing_result result = tl_pair(thread->pairing, slots + at, count - at, UINT64_MAX);
        at += result.taken;
        if (result.stop == TL_PAIRING_DONE) return;
        uint64_t size = tl_slot_payload(slots[at]);
        bool whole = result.stop == TL_PAIRING_OTHER && size / TL_SLOT_SIZE < count - at;
        if (whole) memcpy(dump->payload, &slots[at + 1], size);
        if (!whole || !tl_ingester_take(&dump->ingester, thread, slots[at], dump->payload)) {
            tl_ingester_lose(&dump->ingester, thread, TL_LOSS_DAMAGED_RING, count - at);
            return;
        }
        at += 1 + size / TL_SLOT_SIZE;
    }
}

static void write_block(struct dump *dump, const struct listed *listed) {
    memcpy(&dump->copy, listed->block, TL_BLOCK_HEADER_SIZE + listed->size);
    atomic_thread_fence(memory_order_acquire);
    if (listed->block->sequence == listed->sequence)
        write_slots(dump, (const struct tl_slot *)dump->copy.bytes, listed->size / TL_SLOT_SIZE);
    else
        dump->dropped += listed->size / TL_SLOT_SIZE;
}

static void end_threads(struct dump *dump) {
    for (size_t i = 0; i < dump->threads.capacity; i++) {
        struct dumped_thread *thread = (struct dumped_thread *)(uintptr_t)dump->threads.entries[i].value;
        if (thread) tl_ingester_end_thread(&thread->ingested, thread->lives ? dump->now : 0);
    }
}

static void warn(void *writer, const char *text) {
    tl_write_warning(writer, text);
}

static int write_capture(void *context) {
    struct dump *dump = context;
    struct tl_library *library = dump->library;
    struct tl_writer *writer = tl_writer_new(&dump->options);
    tickline_ticks_to_ns(0); /* waits until the clock's rate can be measured */
    dump->now = tl_clock_read(library->clock) - library->start.ticks;
    list_blocks(dump);
    struct tl_clock_point end = tl_clock_calibrate(library->clock);
    tl_write_clock_point(writer, end);
    dump->catalog.writer = dump->thread_table.writer = writer;
    tl_ingester_start(&dump->ingester, &(struct tl_ingester_options){.catalog = &dump->catalog,
                                                                     .thread_table = &dump->thread_table,
                                                                     .origin = library->start.ticks,
                                                                     .read_site = read_site,
                                                                     .site_context = dump});
    dump->ingester.source.latest = end.ticks - library->start.ticks + CLOCK_SLACK;
    dump->ingester.faults[TL_FAULT_OTHER_VERSION] = library->has_other_version;
    for (uint32_t i = 0, count = library->site_count; i < count; i++) {
        const struct tl_own_site *site = tl_site_at(library, i);
        tl_map_set(&dump->sites, site->number, (uintptr_t)site);
        tl_source_site(&dump->ingester.source, site->number);
    }
    tl_ingester_add_process(&dump->ingester, &dump->process,
                            (struct tl_process_record){0, (uint32_t)getpid(), (uint32_t)getppid(), 0,
                                                       program_invocation_short_name});
    TL_EACH (listed, &dump->blocks) write_block(dump, listed);
    end_threads(dump);
    if (dump->dropped) tl_ingester_lose(&dump->ingester, NULL, TL_LOSS_OVERWRITTEN, dump->dropped);
    if (library->clock != TL_CLOCK_CYCLES || !tl_claim_rseq_cs())
        warn(writer,
             tl_slow_path_warning(library->clock == TL_CLOCK_CYCLES ? TL_SLOW_NO_RSEQ : TL_SLOW_CLOCK));
    tl_ingester_finish(&dump->ingester, warn, writer);
    return tl_writer_finish(writer);
}

/* A reader that goes away must not kill the program. */
static int write_without_sigpipe(struct dump *dump) {
    sigset_t pipe_signal;
    sigset_t before;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
    int result = tl_attempt_alone(write_capture, dump);
    if (result == -EPIPE && !sigismember(&before, SIGPIPE))
        sigtimedwait(&pipe_signal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

int tickline_dump_fd(int fd) {
    struct tl_library *library = tl_library();
    if (!library) return -ENOMEM;
    int saved_errno = errno;
    struct dump *dump = aligned_alloc(alignof(struct dump), sizeof *dump);
    errno = saved_errno;
    if (!dump) return -ENOMEM;
    memset(dump, 0, sizeof *dump);
    dump->library = library;
    struct timespec calendar;
    clock_gettime(CLOCK_REALTIME, &calendar);
    uint64_t start_unix_ns = (uint64_t)calendar.tv_sec * 1000000000 + (uint64_t)calendar.tv_nsec -
                             (tl_monotonic_ns() - library->start.monotonic_ns);
    dump->options = (struct tl_writer_options){
        .fd = fd, .clock = library->clock, .start = library->start, .start_unix_ns = start_unix_ns};
    int result = write_without_sigpipe(dump);
    free(dump);
    errno = saved_errno;
    return result;
}

int tickline_dump(const char *path) {
    if (!path) return -EINVAL;
    int saved_errno = errno;
    struct tl_output output;
    int result = tl_output_open(&output, path, TL_CAPTURE_MODE);
    if (!result) result = tickline_dump_fd(output.fd);
    if (!result) result = tl_output_publish(&output);
    int closed = tl_output_close(&output);
    errno = saved_errno;
    return result ? result : closed;
}
