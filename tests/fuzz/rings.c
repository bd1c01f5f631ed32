/* What a program leaves in the arena. An input is the slots of one thread's ring, and then another's. */
#include "code/symbols/pattern.h"
#include "core/protocol/plan.h"
#include "core/ring/call_records.h"
#include "core/ring/heap_records.h"
#include "core/ring/reader.h"
#include "recorder/ingest/collector.h"
#include "recorder/sources/calls/calls.h"
#include "recorder/sources/heap/heap.h"
#include "recorder/stacks/mapped_files.h"
#include "recording.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HOOKS = 4, SITES = 2 * HOOKS, STACK = 0x7000, THREADS = 2 };

static const uint8_t kind_ranges[][2] = {{TL_SLOT_BEGIN, TL_SLOT_LOSS},
                                         {TL_SLOT_THREAD_NAME, TL_SLOT_JIT_NAME},
                                         {TL_SLOT_METERS, TL_SLOT_SAVE},
                                         {TL_SLOT_OBJECT, TL_SLOT_MANAGED_THREAD},
                                         {TL_SLOT_BLOCK, TL_SLOT_MODULE}};

static uint32_t below(unsigned *seed, uint32_t limit) {
    return (uint32_t)rand_r(seed) % limit;
}

/* Few descriptors, futexes and frames, so that calls meet. */
static void put_plausible_call(struct tl_buffer *out, unsigned *seed, uint64_t time) {
    static const uint32_t modes[] = {S_IFIFO, S_IFSOCK, S_IFSOCK, S_IFREG, 0};
    static const char rests[][24] = {"anon_inode:[eventfd]",
                                     "anon_inode:[eventpoll]",
                                     "anon_inode:[signalfd]",
                                     "\1\0a\1\0b",
                                     "\1\0\1\0",
                                     "\2\0pp\177abc\2\0pp\177abc"};
    struct {
        struct tl_description description;
        char rest[24];
    } data = {.description = {.inode = below(seed, 3),
                              .mode = modes[below(seed, TL_COUNT(modes))],
                              .status_flags = below(seed, 3),
                              .socket_type = (uint16_t)(1 + below(seed, 2)),
                              .own_address_size = (uint8_t)(below(seed, 2) ? 8 : below(seed, 4))}};
    memcpy(data.rest, rests[below(seed, TL_COUNT(rests))], sizeof data.rest);
    uint32_t frame = 1000 * below(seed, 2);
    uint32_t kind = below(seed, 2) ? TL_SLOT_CALL_BEGIN : TL_SLOT_CALL_BEGIN + below(seed, 6);
    struct tl_slot slots[] = {
        tl_slot_make(time * 1000, kind == TL_SLOT_DESCRIPTOR ? sizeof data : 0, TL_TAG(kind, below(seed, 2))),
        {below(seed, 4) | (uint64_t)(kind == TL_SLOT_INTEREST ? below(seed, 4) : 0) << 32,
         kind == TL_SLOT_CALL_BEGIN
             ? tl_call_word(below(seed, TL_CALL_OPS), 1U << below(seed, 12) & 127, frame, below(seed, 4))
             : below(seed, 5)}};
    if (!below(seed, 3))
        slots[0] = tl_slot_make(time * 1000, below(seed, 8) - 4, TL_TAG(TL_SLOT_CALL_END, frame));
    tl_put(out, slots, sizeof *slots + TL_MIN(tl_slot_payload(slots[0]), sizeof *slots));
    if (tl_slot_kind(slots[0]) == TL_SLOT_DESCRIPTOR) tl_put(out, &data, sizeof data);
}

/* Changed bytes seldom make an event of a known kind, at a known site, with as many slots as it says. */
static void put_plausible_event(struct tl_buffer *out, unsigned *seed, uint64_t time) {
    if (!below(seed, 3)) {
        put_plausible_call(out, seed, time);
        return;
    }
    const uint8_t *range = kind_ranges[below(seed, 2) ? 0 : below(seed, TL_COUNT(kind_ranges))];
    uint32_t kind = range[0] + below(seed, range[1] - range[0] + 1), site = below(seed, SITES);
    if (site > HOOKS) site += TL_FIRST_GUEST_SITE - HOOKS - 1;
    uint64_t sp = 8ULL * below(seed, 4) + (kind < TL_SLOT_FIRST_RECORD ? STACK : 0);
    struct tl_slot slot = tl_slot_make(time, sp, TL_TAG(kind, site));
    tl_put(out, &slot, sizeof slot);
    for (uint64_t done = 0; done < tl_slot_payload(slot); done += sizeof(uint64_t))
        tl_put_u64(out, below(seed, 2) ? below(seed, 4) : below(seed, 2) ? time : STACK + 8 * below(seed, 4));
}

static size_t mutate(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    size_t at = (size_t)below(&seed, (uint32_t)(size / TL_SLOT_SIZE + 1)) * TL_SLOT_SIZE;
    if (size && below(&seed, 2)) return below(&seed, 8) ? mutate_in_place(bytes, size, capacity, seed) : at;
    struct tl_buffer event = {0};
    put_plausible_event(&event, &seed, at);
    if (size + event.size <= capacity) {
        memmove(bytes + at + event.size, bytes + at, size - at);
        memcpy(bytes + at, event.bytes, event.size);
        size += event.size;
    }
    tl_buffer_release(&event);
    return size;
}

static void write_seeds(void) {
    for (unsigned i = 0; i < 8; i++) {
        struct tl_buffer slots = {0};
        for (unsigned seed = i; slots.size < (i % 2 ? 256 : 4096);)
            (i % 2 ? put_plausible_event : put_plausible_call)(&slots, &seed, slots.size);
        write_seed(slots.bytes, slots.size);
        tl_buffer_release(&slots);
    }
}

static uint32_t resolve_hook(void *context, uint32_t site) {
    struct tl_catalog_writer *catalog = context;
    if (!site || site > HOOKS) return 0;
    tl_write_site(catalog->writer, &(struct tl_site){++catalog->last_site, TL_SITE_HOOK, .name = "work"});
    return catalog->last_site;
}

static void fill_ring(const struct tl_arena_view *view, uint32_t index, const uint8_t *bytes, size_t size) {
    struct tl_ring *ring = tl_arena_ring(view, index);
    ring->head = TL_MIN(size, tl_buffer_size(0)) / TL_SLOT_SIZE * TL_SLOT_SIZE;
    memcpy(tl_arena_buffer(view, 0, index), bytes, ring->head);
    ring->buffer[0] = index;
    ring->pid = (uint32_t)getpid();
    ring->tid = ring->pid + index;
    ring->image = 1;
    ring->live = tl_ring_seal(ring);
    view->arena->taken[0][0] |= 1U << index;
}

static void run(const uint8_t *bytes, size_t size) {
    struct tl_arena_view view;
    REQUIRE(!tl_arena_create(TL_CLOCK_MONOTONIC, false, &view, NULL));
    view.arena->wraps = TL_WRAP_HEAP | TL_WRAP_CALLS;
    for (int kind = 0; kind < SITES - HOOKS; kind++)
        REQUIRE(tl_shared_site_add(&view, &(struct tl_shared_site){.kind = (uint8_t)kind, .name_size = 4},
                                   "step", ""));
    size_t half = size / THREADS / TL_SLOT_SIZE * TL_SLOT_SIZE;
    fill_ring(&view, 0, bytes, half);
    fill_ring(&view, 1, bytes + half, size - half);

    struct recording recording = begin_recording();
    struct tl_recording_options options = {.view = &view,
                                           .clock = TL_CLOCK_MONOTONIC,
                                           .filter = tl_filter_new(),
                                           .files = tl_mapped_files_new()};
    void *heap = tl_heap_source.start(&(struct tl_source_context){&options, .sink = recording.sink});
    void *calls = tl_calls_source.start(&(struct tl_source_context){&options, .sink = recording.sink});
    struct tl_catalog_writer *catalog = tl_sink_lock(recording.sink);
    struct tl_ingester_options ingest = {catalog, tl_sink_thread_table(recording.sink),
                                         tl_sink_listeners(recording.sink), .resolve_hook = resolve_hook,
                                         .context = catalog};
    struct tl_collector_options collecting = {&view, ingest, TL_CLOCK_MONOTONIC, .warn = require_text};
    tl_collector_close(tl_collector_new(&collecting));
    /* Or else the rings were refused unread. */
    REQUIRE(view.arena->state == TL_ARENA_RECORDING);
    tl_sink_unlock(recording.sink);
    tl_heap_source.stop(heap);
    tl_calls_source.stop(calls);
    tl_filter_free(options.filter);
    tl_mapped_files_free(options.files);
    tl_arena_destroy(&view);
    end_recording(&recording);
}

const struct target rings_target = {"rings", write_seeds, run, .mutate = mutate};
