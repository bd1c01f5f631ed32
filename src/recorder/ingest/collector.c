#include "recorder/ingest/collector.h"

#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/base/queue.h"
#include "core/base/text.h"
#include "core/ingest/call_queue.h"
#include "core/ingest/heap_queue.h"
#include "core/ring/reader.h"
#include "recorder/system/thread_name.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    BATCH_SLOTS = 16384,    /* drained before the thread is told that there is room */
    CLOCK_SLACK_MS = 10,    /* cores' clocks may differ by this much before an event counts as mistimed */
    CLOCK_NOISE_NS = 10000, /* and by this much before the user is warned */
};

struct thread {
    struct tl_ring_reader reader;
    struct tl_ring_reader second_reader; /* its `ring` is NULL unless the thread has a second one */
    struct tl_ingested_thread ingested;
    char kernel_name[TL_NAME_SIZE];
    uint64_t seen_alive;
    uint64_t waits_at; /* the time of its next event, while that waits for other threads */
    bool died;
};

struct tl_collector {
    struct tl_collector_options options;
    struct tl_ingester ingester;
    uint64_t open_rings[TL_MAX_RINGS / 64];
    uint64_t rings_opened;
    TL_ARRAY(struct thread *) threads;
    TL_ARRAY(struct thread *) waiting; /* a heap, earliest first */
    struct tl_map processes;           /* by image; kept when they have no thread, as one may come */
    uint64_t marked_at;                /* every ring's write position was last read at or after this tick */
    uint64_t fingerprint;
    struct tl_clock_point start;
    bool looks_for_deaths, distrusts_arena;
    uint8_t payload[TL_MAX_RECORD_SIZE + 2 * TL_SLOT_SIZE];
};

static bool read_site(const void *view, uint32_t site, struct tl_shared_site_copy *copy) {
    return tl_shared_site_read(view, site, copy);
}

struct tl_collector *tl_collector_new(const struct tl_collector_options *options) {
    struct tl_collector *collector = TL_NEW(struct tl_collector);
    collector->options = *options;
    collector->options.ingest.read_site = read_site;
    collector->options.ingest.site_context = options->view;
    tl_ingester_start(&collector->ingester, &collector->options.ingest);
    collector->ingester.source.slack =
        CLOCK_SLACK_MS * (options->clock == TL_CLOCK_CYCLES ? tl_cycles_per_ms() : TL_NS_PER_MS);
    collector->ingester.source.tails_come_early = options->has_second_rings;
    collector->fingerprint = tl_arena_fingerprint(options->view);
    collector->start = tl_clock_calibrate(options->clock);
    return collector;
}

static uint64_t current_time(const struct tl_collector *collector) {
    return tl_clock_read(collector->options.clock) - collector->options.ingest.origin;
}

static double nanoseconds(const struct tl_collector *collector, uint64_t ticks) {
    struct tl_clock_point now = tl_clock_calibrate(collector->options.clock), start = collector->start;
    return (double)ticks * (double)(now.monotonic_ns - start.monotonic_ns) /
           (double)TL_MAX(now.ticks - start.ticks, 1);
}

/* No guest drops more than an event a nanosecond. */
static bool could_have_dropped(const struct tl_collector *collector, uint64_t events) {
    return events / TL_NS_PER_MS / CLOCK_SLACK_MS <=
           current_time(collector) / collector->ingester.source.slack;
}

static void lose_dropped(struct tl_collector *collector, struct tl_ingested_thread *thread,
                         enum tl_loss_cause cause, uint64_t events) {
    if (!could_have_dropped(collector, events))
        tl_ingester_lose(&collector->ingester, thread, TL_LOSS_DAMAGED_RING, 1);
    else if (events)
        tl_ingester_lose(&collector->ingester, thread, cause, events);
}

static struct tl_ingested_process *process_of(struct tl_collector *collector, const struct tl_ring *ring,
                                              uint64_t start) {
    uint32_t image = collector->options.has_second_rings ? ring->pid : ring->image;
    struct tl_ingested_process *process = (void *)(uintptr_t)tl_map_get(&collector->processes, image);
    if (process) return process;
    process = TL_NEW(struct tl_ingested_process);
    tl_map_set(&collector->processes, image, (uintptr_t)process);
    char name[TL_NAME_SIZE] = "";
    memcpy(name, ring->program_name, TL_NAME_SIZE - 1);
    tl_ingester_add_process(&collector->ingester, process,
                            (struct tl_process_record){0, ring->pid, ring->parent_pid, start, name});
    return process;
}

static void add_thread(struct tl_collector *collector, const struct tl_ring_reader *reader, uint64_t now) {
    struct thread *thread = TL_NEW(struct thread);
    thread->reader = *reader;
    uint64_t alive = TL_MIN(now, reader->ring->taken_at - collector->options.ingest.origin);
    tl_ingester_add_thread(&collector->ingester, &thread->ingested,
                           process_of(collector, reader->ring, alive), atomic_load(&reader->ring->tid),
                           alive);
    memcpy(thread->kernel_name, reader->ring->thread_name, TL_NAME_SIZE - 1);
    tl_ingester_name_thread(&collector->ingester, &thread->ingested, thread->kernel_name, TL_NAME_SIZE,
                            TL_NAME_SEEN);
    TL_PUSH(&collector->threads, thread);
}

static bool add_second_ring(struct tl_collector *collector, const struct tl_ring_reader *reader) {
    if (!collector->options.has_second_rings) return false;
    TL_EACH (item, &collector->threads) {
        struct thread *thread = *item;
        if (thread->died || thread->second_reader.ring || thread->ingested.tid != reader->ring->tid ||
            thread->reader.ring->image == reader->ring->image)
            continue;
        thread->second_reader = *reader;
        return true;
    }
    return false;
}

/* False if a ring is damaged, or if fewer are found than were claimed. */
static bool find_new_threads(struct tl_collector *collector, uint64_t now) {
    const struct tl_arena_view *view = collector->options.view;
    /* Read first: a ring is live before it is counted. */
    uint64_t claimed = atomic_load(&view->arena->rings_claimed);
    for (uint32_t word = 0; word < TL_COUNT(collector->open_rings); word++) {
        uint64_t fresh = atomic_load(&view->arena->taken[0][word]) & ~collector->open_rings[word];
        for (; fresh; fresh &= fresh - 1) {
            struct tl_ring_reader reader;
            if (!tl_ring_open(view, word * 64 + (uint32_t)__builtin_ctzll(fresh), &reader)) continue;
            if (!tl_ring_is_sound(&reader)) return false;
            collector->open_rings[word] |= fresh & -fresh;
            collector->rings_opened++;
            if (!add_second_ring(collector, &reader)) add_thread(collector, &reader, now);
        }
    }
    return collector->rings_opened >= claimed;
}

static void skip_damage(struct tl_collector *collector, struct thread *thread) {
    uint64_t events = (thread->reader.end - thread->reader.position) / TL_SLOT_SIZE;
    tl_ingester_lose(&collector->ingester, &thread->ingested, TL_LOSS_DAMAGED_RING, TL_MAX(events, 1));
    thread->reader.position = thread->reader.end;
}

/* Skips the slots whose times are impossible. False if the next slot is not one of them. */
static bool skip_mistimed(struct tl_collector *collector, struct thread *thread) {
    struct tl_ring_reader *reader = &thread->reader;
    uint64_t events = 0;
    for (const struct tl_slot *slots = NULL; tl_ring_peek(reader, &slots); events++) {
        struct tl_slot slot = *slots;
        uint64_t size = TL_SLOT_SIZE + tl_slot_payload(slot);
        if (size > reader->end - reader->position || !tl_pairing_is_mistimed(thread->ingested.pairing, slot))
            break;
        reader->position += size;
    }
    if (events) tl_ingester_lose(&collector->ingester, &thread->ingested, TL_LOSS_WRONG_TIME, events);
    return events;
}

static void swap_rings(struct thread *thread) {
    struct tl_ring_reader other = thread->second_reader;
    thread->second_reader = thread->reader;
    thread->reader = other;
}

static void remove_ring(struct tl_collector *collector, struct thread *thread,
                        const struct tl_ring_reader *reader) {
    if (collector->distrusts_arena) return;
    lose_dropped(collector, &thread->ingested, TL_LOSS_RING_FULL, atomic_load(&reader->ring->lost));
    size_t index = reader->index;
    collector->open_rings[index / 64] &= ~(1ULL << index % 64);
    if (thread->died) tl_ring_close(reader);
}

static void remove_thread(struct tl_collector *collector, struct thread *thread) {
    remove_ring(collector, thread, &thread->reader);
    if (thread->second_reader.ring) remove_ring(collector, thread, &thread->second_reader);
    tl_ingester_end_calls(&collector->ingester, &thread->ingested, thread->seen_alive,
                          current_time(collector));
    tl_ingester_end_heap(&collector->ingester, &thread->ingested, thread->died, current_time(collector));
    tl_ingester_end_thread(&thread->ingested, thread->seen_alive);
    tl_free(thread);
}

/* Heap blocks and system calls come by the million, so they are read in place. */
static bool take_in_place(struct tl_collector *collector, struct thread *thread, uint32_t kind) {
    if (!tl_is_heap_record(kind) && !tl_is_call_slot(kind)) return false;
    const struct tl_slot *slots = NULL;
    size_t count = tl_ring_peek(&thread->reader, &slots);
    count = TL_MIN(count, BATCH_SLOTS);
    count = tl_is_call_slot(kind)
                ? tl_ingester_take_calls(&collector->ingester, &thread->ingested, slots, count)
                : tl_ingester_take_blocks(&collector->ingester, &thread->ingested, slots, count);
    thread->reader.position += count * TL_SLOT_SIZE;
    return count;
}

/* Copies the slot's payload, which may wrap around the ring. False if the slot is invalid. */
static bool take_other(struct tl_collector *collector, struct thread *thread, struct tl_slot slot) {
    struct tl_ring_reader *reader = &thread->reader;
    if (take_in_place(collector, thread, tl_slot_kind(slot))) return true;
    if (tl_slot_kind(slot) == TL_SLOT_LOSS && !could_have_dropped(collector, tl_slot_sp(slot))) return false;
    uint64_t size = tl_slot_payload(slot);
    reader->position += TL_SLOT_SIZE;
    if (size >= sizeof collector->payload) return false;
    for (size_t done = 0; done < size;) {
        const struct tl_slot *slots = NULL;
        size_t piece = tl_ring_peek(reader, &slots) * TL_SLOT_SIZE;
        if (!piece) return false;
        piece = TL_MIN(piece, size - done);
        memcpy(collector->payload + done, slots, piece);
        reader->position += piece;
        done += piece;
    }
    return tl_ingester_take(&collector->ingester, &thread->ingested, slot, collector->payload);
}

/* Returns false if it stopped at an event that must wait for other threads. */
static bool drain_ring(struct tl_collector *collector, struct thread *thread, uint64_t horizon) {
    struct tl_ring_reader *reader = &thread->reader;
    for (uint64_t released = reader->position; reader->position != reader->end;) {
        const struct tl_slot *slots = NULL;
        size_t count = tl_ring_peek(reader, &slots);
        struct tl_pairing_result result = {.stop = TL_PAIRING_INVALID};
        if (count) result = tl_pair(thread->ingested.pairing, slots, TL_MIN(count, BATCH_SLOTS), horizon);
        if (collector->options.see_span_slots)
            collector->options.see_span_slots(collector->options.ingest.context, slots, result.taken,
                                              thread->ingested.tid);
        reader->position += result.taken * TL_SLOT_SIZE;
        uint64_t stopped_at = reader->position;
        if (result.stop == TL_PAIRING_INVALID ||
            (result.stop == TL_PAIRING_OTHER && !take_other(collector, thread, slots[result.taken]))) {
            reader->position = stopped_at;
            if (!skip_mistimed(collector, thread)) skip_damage(collector, thread);
        }
        if (reader->position - released >= BATCH_SLOTS * sizeof *slots) {
            tl_ring_release(reader);
            released = reader->position;
        }
        thread->waits_at = result.time;
        if (result.stop == TL_PAIRING_WAITS) break;
    }
    /* Release even if nothing was read: after damage, the thread would otherwise wait for room for ever. */
    tl_ring_release(reader);
    return reader->position == reader->end;
}

/* A tail jump has no time, and goes with the event before it. */
static uint64_t merging_time(const struct tl_collector *collector, struct tl_slot slot) {
    return tl_slot_kind(slot) == TL_SLOT_TAIL ? 0 : tl_slot_time(slot, collector->options.ingest.origin);
}

static uint64_t next_time(const struct tl_collector *collector, const struct tl_ring_reader *reader) {
    const struct tl_slot *slots = NULL;
    if (reader->position == reader->end) return UINT64_MAX;
    return tl_ring_peek(reader, &slots) ? merging_time(collector, *slots) : 0;
}

/* The position after the next event, and after those that follow it up to `time`. */
static uint64_t position_after(const struct tl_collector *collector, const struct tl_ring_reader *reader,
                               uint64_t time) {
    const struct tl_slot *slots = NULL;
    size_t count = tl_ring_peek(reader, &slots), at = 0;
    while (at < count && (!at || merging_time(collector, slots[at]) <= time))
        at += 1 + tl_slot_payload(slots[at]) / TL_SLOT_SIZE;
    return count ? TL_MIN(reader->position + at * TL_SLOT_SIZE, reader->end) : reader->end;
}

/* When the arena was stopped, or UINT64_MAX. After that, one of a thread's two rings may go on without the
 * other, which the thread may not even have claimed yet. */
static uint64_t stopping_time(const struct tl_collector *collector) {
    const struct tl_arena *arena = collector->options.view->arena;
    if (!collector->options.has_second_rings || arena->state != TL_ARENA_STOPPED) return UINT64_MAX;
    return arena->stopped_at - collector->options.ingest.origin;
}

/* Merges a thread's two rings by time. It stops at `marked_at`, since one ring may hold a later event while
 * the other does not yet show an earlier one. */
static bool drain_thread(struct tl_collector *collector, struct thread *thread, uint64_t horizon) {
    if (!thread->second_reader.ring && stopping_time(collector) == UINT64_MAX)
        return drain_ring(collector, thread, horizon);
    for (;;) {
        if (next_time(collector, &thread->second_reader) < next_time(collector, &thread->reader))
            swap_rings(thread);
        uint64_t time = next_time(collector, &thread->reader), end = thread->reader.end;
        if (time == UINT64_MAX || (time >= collector->marked_at && time <= collector->ingester.source.latest))
            return true;
        uint64_t until = TL_MIN(next_time(collector, &thread->second_reader), collector->marked_at);
        thread->reader.end = position_after(collector, &thread->reader, until);
        bool is_done = drain_ring(collector, thread, horizon);
        thread->reader.end = end;
        if (!is_done) return false;
    }
}

static bool waits_earlier(struct thread *const *a, struct thread *const *b) {
    return (*a)->waits_at < (*b)->waits_at;
}

static void push_waiting(struct tl_collector *collector, struct thread *thread) {
    TL_QUEUE_ADD(&collector->waiting, thread, waits_earlier);
}

static struct thread *pop_earliest(struct tl_collector *collector) {
    struct thread *earliest = collector->waiting.items[0];
    TL_QUEUE_DROP_FIRST(&collector->waiting, waits_earlier);
    return earliest;
}

/* Coroutines move between threads, so events that park or resume spans are taken in order of time. All that
 * led up to an event before `horizon` is in the rings as they were marked. */
static void drain_in_order(struct tl_collector *collector, uint64_t horizon) {
    TL_EACH (thread, &collector->threads)
        if (!drain_thread(collector, *thread, 0)) push_waiting(collector, *thread);
    while (collector->waiting.count && collector->waiting.items[0]->waits_at < horizon) {
        struct thread *thread = pop_earliest(collector);
        uint64_t next = collector->waiting.count ? collector->waiting.items[0]->waits_at + 1 : horizon;
        if (!drain_thread(collector, thread, TL_MIN(next, horizon))) push_waiting(collector, thread);
    }
    collector->waiting.count = 0;
}

/* Removing a process's last known thread discards its parked spans and open tasks. While the process lives, a
 * new thread may resume them, so the dead one is kept. */
static bool may_remove(const struct thread *thread) {
    if (!thread->died || thread->reader.position != thread->reader.end ||
        thread->second_reader.position != thread->second_reader.end)
        return false;
    const struct tl_ingested_process *process = thread->ingested.process;
    return process->thread_count > 1 || thread->ingested.tid == process->pid || kill((pid_t)process->pid, 0);
}

static bool is_arena_sound(const struct tl_collector *collector) {
    TL_EACH (item, &collector->threads) {
        const struct thread *thread = *item;
        if (!tl_ring_is_sound(&thread->reader) ||
            (thread->second_reader.ring && !tl_ring_is_sound(&thread->second_reader)))
            return false;
    }
    const struct tl_arena_view *view = collector->options.view;
    return tl_arena_fingerprint(view) == collector->fingerprint && tl_arena_has_sound_places(view);
}

/* After damage to the arena, two threads may share a ring or drop events uncounted. So nothing more is read,
 * even if it looks right. */
static void distrust_arena(struct tl_collector *collector, uint64_t now) {
    collector->distrusts_arena = true;
    tl_arena_stop(collector->options.view);
    tl_ingester_lose(&collector->ingester, NULL, TL_LOSS_DAMAGED_RING, 1);
    TL_EACH (thread, &collector->threads) {
        tl_ingester_lose(&collector->ingester, &(*thread)->ingested, TL_LOSS_DAMAGED_RING, 0);
        remove_thread(collector, *thread);
    }
    collector->threads.count = 0;
    char *text =
        tl_format("the program overwrote the recorder's bookkeeping by %.3fs, so its later calls and "
                  "zones are missing, and not counted as lost; look for a stray write",
                  nanoseconds(collector, now) / 1e9);
    collector->options.warn(collector->options.ingest.context, text);
    tl_free(text);
}

static void mark_rings(struct tl_collector *collector, uint64_t now) {
    TL_EACH (item, &collector->threads) {
        struct thread *thread = *item;
        thread->died = thread->died || tl_ring_thread_died(&thread->reader, collector->looks_for_deaths);
        /* Once recording has stopped, a span may have ended with no event. */
        bool heard = atomic_load(&collector->options.view->arena->state) == TL_ARENA_RECORDING;
        if (!thread->died && heard) thread->seen_alive = now;
        if (!tl_ring_mark(&thread->reader)) skip_damage(collector, thread);
        if (!thread->second_reader.ring) continue;
        swap_rings(thread);
        if (!tl_ring_mark(&thread->reader)) skip_damage(collector, thread);
    }
}

static void drain(struct tl_collector *collector, bool is_last) {
    if (collector->distrusts_arena) return;
    uint64_t now = current_time(collector);
    bool is_sound = find_new_threads(collector, now);
    mark_rings(collector, now);
    /* A second ring that appeared meanwhile may hold an event that comes before a marked one. */
    if (collector->options.has_second_rings) is_sound = is_sound && find_new_threads(collector, now);
    if (!is_sound || !is_arena_sound(collector)) {
        distrust_arena(collector, now);
        return;
    }
    collector->marked_at = TL_MIN(is_last ? UINT64_MAX : now, stopping_time(collector));
    collector->looks_for_deaths = false;
    collector->ingester.source.latest = current_time(collector) + collector->ingester.source.slack;
    drain_in_order(collector, is_last ? UINT64_MAX : now);

    size_t kept = 0;
    TL_EACH (item, &collector->threads) {
        if (is_last || may_remove(*item))
            remove_thread(collector, *item);
        else
            collector->threads.items[kept++] = *item;
    }
    collector->threads.count = kept;
}

uint64_t tl_collector_drain(struct tl_collector *collector) {
    uint64_t now = current_time(collector);
    drain(collector, false);
    return now;
}

/* A thread that is renamed by another thread writes no slot about it. */
static void check_name(struct tl_collector *collector, struct thread *thread) {
    char name[TL_NAME_SIZE];
    if (!tl_read_thread_name(thread->ingested.process->pid, thread->ingested.tid, name) ||
        tl_ring_thread_died(&thread->reader, false))
        return;
    if (strcmp(name, thread->kernel_name) == 0) return;
    memcpy(thread->kernel_name, name, sizeof name);
    tl_ingester_name_thread(&collector->ingester, &thread->ingested, name, sizeof name, TL_NAME_SEEN);
}

void tl_collector_retire(struct tl_collector *collector, uint32_t site) {
    struct tl_event_source *source = &collector->ingester.source;
    uint32_t id = tl_source_site(source, site);
    if (!id) return;
    TL_EACH (thread, &collector->threads) tl_pairing_thread_retire((*thread)->ingested.pairing, id);
    source->sites[tl_source_index(site)] = 0;
    tl_map_set(&source->retired, site, 1);
}

static void free_process(struct tl_ingested_process *process) {
    tl_ingester_end_process(process);
    tl_free(process);
}

void tl_collector_prune(struct tl_collector *collector) {
    struct tl_map kept = {0};
    for (size_t i = 0; i < collector->processes.capacity; i++) {
        struct tl_map_entry entry = collector->processes.entries[i];
        struct tl_ingested_process *process = (void *)(uintptr_t)entry.value;
        if (process && !process->thread_count && process->entry->known_ended_at)
            free_process(process);
        else if (process)
            tl_map_set(&kept, entry.key, entry.value);
    }
    tl_map_release(&collector->processes);
    collector->processes = kept;
}

void tl_collector_flush(struct tl_collector *collector) {
    TL_EACH (thread, &collector->threads) {
        if ((*thread)->ingested.entry->name_source == TL_NAME_SEEN) check_name(collector, *thread);
        tl_span_encoder_flush((*thread)->ingested.encoder);
    }
    tl_writer_flush(collector->ingester.writer);
    collector->looks_for_deaths = true;
}

static void warn_of_clock(const struct tl_collector *collector) {
    double step_ns = nanoseconds(collector, collector->ingester.source.worst_step_back);
    if (step_ns < CLOCK_NOISE_NS) return;
    char *text = tl_format("the clock ran backwards by up to %.3g ms, as when it differs between cores, so "
                           "durations may be wrong by as much; try TICKLINE_CLOCK=monotonic",
                           step_ns / TL_NS_PER_MS);
    collector->options.warn(collector->options.ingest.context, text);
    tl_free(text);
}

struct tl_collector_summary tl_collector_close(struct tl_collector *collector) {
    drain(collector, true);
    if (!collector->distrusts_arena)
        lose_dropped(collector, NULL, TL_LOSS_NO_RING, collector->options.view->arena->lost_without_ring);
    warn_of_clock(collector);
    struct tl_collector_summary summary = {collector->ingester.lost_events, collector->distrusts_arena};
    tl_ingester_finish(&collector->ingester, collector->options.warn, collector->options.ingest.context);
    for (size_t i = 0; i < collector->processes.capacity; i++)
        if (collector->processes.entries[i].value)
            free_process((void *)(uintptr_t)collector->processes.entries[i].value);
    tl_map_release(&collector->processes);
    TL_RELEASE(&collector->threads);
    TL_RELEASE(&collector->waiting);
    tl_free(collector);
    return summary;
}
