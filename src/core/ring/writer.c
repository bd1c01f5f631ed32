#include "core/ring/writer.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "core/format/tick/span_encoder.h"
#include "core/ring/claim.h"
#include "core/ring/pieces.h"
#include "core/ring/port.h"

enum {
    PATIENCE_STEPS = 10, /* counted, not timed, so that being stopped by Ctrl-Z uses up none */
    PATIENCE_STEP_MS = 100,
    BUDGET_STEP = 128 << 10,       /* so that a costly hook is soon noticed, and soon gone */
    BUSY_MS = 8,                   /* a ring that wants draining this often deserves a larger buffer */
    NOTES_SIZE = 2 * TL_SLOT_SIZE, /* room for a loss and a pause before the event */
};

void (*tl_ring_on_slow_call)(void);

_Static_assert(offsetof(struct tl_ring_thread, ring) == TL_THREAD_RING &&
                   offsetof(struct tl_ring_thread, rseq_cs) == TL_THREAD_RSEQ_CS,
               "assembly depends on these");

static struct tl_arena *header(void) {
    return tl_ring_state->view.arena;
}

static void ring_bell(void) {
    atomic_fetch_add(&header()->bell, 1);
    if (atomic_load(&header()->recorder_sleeps) && !tl_ring_forbids(TL_CALLS_FUTEX))
        tl_futex_wake(&header()->bell);
}

static uint64_t room_in(struct tl_ring *ring) {
    /* Pairs with the store in tl_ring_release: the recorder is done with the bytes before `tail`. */
    uint64_t tail = atomic_load(&ring->tail);
    uint64_t first = ring->first_byte[atomic_load(&ring->size_class) % TL_SIZE_CLASSES];
    uint64_t used = atomic_load(&ring->head) - TL_MAX(tail, first);
    return used <= ring->mask ? ring->mask + 1 - used : 0;
}

static bool may_wait(struct tl_ring *ring) {
    return !header()->drop && ring->stalled_tail != atomic_load(&ring->tail) + 1;
}

static bool wait_for_room(struct tl_ring *ring, uint64_t size) {
    atomic_store(&ring->waiting, 1);
    for (int patience = PATIENCE_STEPS; patience && tl_ring_arena();) {
        uint32_t progress = atomic_load(&ring->progress);
        uint32_t heartbeat = atomic_load(&header()->heartbeat);
        if (room_in(ring) >= size) break;
        ring_bell();
        tl_ring_wait(&ring->progress, progress, PATIENCE_STEP_MS);
        patience = heartbeat == atomic_load(&header()->heartbeat) ? patience - 1 : PATIENCE_STEPS;
    }
    atomic_store(&ring->waiting, 0);
    if (room_in(ring) >= size) return true;
    ring->stalled_tail = atomic_load(&ring->tail) + 1;
    return false;
}

void tl_ring_put(struct tl_ring *ring, const struct tl_raw_event *event, uint64_t time) {
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t size = tl_raw_event_size(event);
    *(struct tl_slot *)(ring->slots + (head & ring->mask)) =
        tl_slot_make(time, size == TL_SLOT_SIZE ? event->sp : event->size, event->tag);
    if (size > TL_SLOT_SIZE)
        *(struct tl_slot *)(ring->slots + ((head + TL_SLOT_SIZE) & ring->mask)) =
            (struct tl_slot){event->words[0], event->words[1]};
    if (event->size) {
        uint64_t offset = (head + 2 * sizeof(struct tl_slot)) & ring->mask;
        size_t before_wrap = TL_MIN(event->size, ring->mask + 1 - offset);
        __builtin_memcpy(ring->slots + offset, event->data, before_wrap);
        __builtin_memcpy(ring->slots, (const uint8_t *)event->data + before_wrap, event->size - before_wrap);
    }
    /* Publishes the bytes. Pairs with the acquire load in tl_ring_mark. */
    atomic_store_explicit(&ring->head, head + size, memory_order_release);
}

static bool make_room(struct tl_ring *ring, uint64_t size) {
    while (room_in(ring) < size)
        if (!tl_claim_larger_buffer(&tl_ring_state->view, ring)) break;
    if (room_in(ring) >= size) return true;
    if (size > ring->mask || !may_wait(ring)) return false;
    uint64_t start = tl_ring_now();
    if (!wait_for_room(ring, size)) return false;
    uint64_t end = tl_ring_now();
    tl_ring_put(ring,
                &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_PAUSE, TL_PAUSE_RING_FULL), .sp = end - start},
                end);
    return true;
}

/* Lets the thread write a quarter of the ring before it next calls the recorder. */
static void renew_limit(struct tl_ring *ring, uint64_t now) {
    if (ring->limit && now - ring->last_bell < BUSY_MS * tl_cycles_per_ms())
        tl_claim_larger_buffer(&tl_ring_state->view, ring);
    if (ring->limit) ring_bell();
    ring->last_bell = now;
    uint64_t step = TL_MIN((ring->mask + 1) / 4, header()->has_budget ? BUDGET_STEP : UINT64_MAX);
    ring->limit = atomic_load(&ring->head) + TL_MIN(room_in(ring), step);
}

static void allow_inline_writes(const struct tl_raw_event *event) {
    struct tl_ring_thread *thread = tl_ring_this_thread();
    void *rseq_cs = tl_claim_rseq_cs();
    bool counts_cycles = tl_ring_state->view.clock == TL_CLOCK_CYCLES;
    /* These two kinds come even where nothing is hooked, and seldom, so they deserve no warning. */
    uint32_t kind = event->tag >> TL_SITE_BITS;
    if ((!rseq_cs || !counts_cycles) && kind != TL_SLOT_PAUSE && kind != TL_SLOT_THREAD_NAME)
        tl_arena_note_slow_path(header(), counts_cycles ? TL_SLOW_NO_RSEQ : TL_SLOW_CLOCK);
    if (!rseq_cs || !thread->watched || !counts_cycles || tl_ring_state->lacks_counter) return;
    thread->rseq_cs = rseq_cs;
    thread->epoch = thread->ring_epoch;
}

/* All rings may be taken by threads that have died and that the recorder has yet to notice. */
static struct tl_ring *own_ring(void) {
    struct tl_ring *ring = tl_claim_ring(&tl_ring_state->view);
    bool hopeless =
        header()->drop || tl_ring_forbids(TL_CALLS_IDS) || atomic_load(&header()->lost_without_ring);
    for (int patience = hopeless ? 0 : PATIENCE_STEPS; !ring && patience; patience--) {
        ring_bell();
        tl_ring_wait(&header()->state, TL_ARENA_RECORDING, PATIENCE_STEP_MS);
        ring = tl_claim_ring(&tl_ring_state->view);
    }
    if (!ring) atomic_fetch_add(&header()->lost_without_ring, 1);
    return ring;
}

static void write_undisturbed(const struct tl_raw_event *event) {
    struct tl_ring *ring = own_ring();
    if (!ring) return;
    if (!make_room(ring, NOTES_SIZE + tl_raw_event_size(event))) {
        ring->limit = 1; /* so that the next event comes here too, and is preceded by the loss */
        if (!atomic_fetch_add(&ring->lost, 1)) ring_bell();
        return;
    }
    /* The first write to a page faults, and may block. That is no part of what the event begins. */
    *(volatile uint8_t *)(ring->slots + (atomic_load(&ring->head) & ring->mask)) = 0;
    uint64_t now = event->time ? event->time : tl_ring_now();
    uint64_t lost = atomic_exchange(&ring->lost, 0);
    if (lost) tl_ring_put(ring, &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_LOSS, 0), .sp = lost}, now);
    tl_ring_put(ring, event, now);
    if (atomic_load(&ring->head) + TL_SLOT_SIZE >= ring->limit) renew_limit(ring, now);
    allow_inline_writes(event);
}

/* Dropping goes on, at no cost in system calls, until a good part of the ring is free again. */
static bool keeps_dropping(void) {
    struct tl_ring *ring = tl_ring_current();
    if (!ring || !atomic_load(&ring->lost) || may_wait(ring) || room_in(ring) > ring->mask / 4) return false;
    atomic_fetch_add_explicit(&ring->lost, 1, memory_order_relaxed);
    return true;
}

/* Events of a signal handler that interrupts this are lost. */
static void write_confined(const struct tl_raw_event *event) {
    struct tl_ring_thread *thread = tl_ring_this_thread();
    struct tl_ring *ring = tl_ring_current();
    if (thread->writing) {
        atomic_fetch_add(ring ? &ring->lost : &header()->lost_without_ring, 1);
        return;
    }
    thread->epoch = UINT64_MAX;
    thread->writing = true;
    atomic_signal_fence(memory_order_seq_cst);
    write_undisturbed(event);
    atomic_signal_fence(memory_order_seq_cst);
    thread->writing = false;
    ring = tl_ring_current();
    if (ring && atomic_load(&ring->lost)) ring->limit = 1;
}

/* Lets go before a signal can come, since its handler may never return. */
static void write_and_let_go(const struct tl_raw_event *event) {
    uint64_t signals = tl_signals_block();
    write_undisturbed(event);
    if (tl_ring_on_slow_call && event->tag >> TL_SITE_BITS <= TL_SLOT_END) tl_ring_on_slow_call();
    tl_ring_let_go();
    tl_signals_restore(signals);
}

void tl_ring_write_event(const struct tl_raw_event *event) {
    if (!tl_ring_hold()) return;
    if (keeps_dropping()) {
        tl_ring_let_go();
    } else if (tl_ring_is_confined()) {
        write_confined(event);
        tl_ring_let_go();
    } else {
        write_and_let_go(event);
    }
}

void tl_ring_write(uint32_t tag, uint64_t sp) {
    tl_ring_write_event(&(struct tl_raw_event){.tag = tag, .sp = sp});
}

void tl_ring_write_record(uint32_t tag, const void *bytes, size_t size) {
    tl_ring_write_event(&(struct tl_raw_event){.tag = tag, .size = (uint32_t)size, .data = bytes});
}

void tl_ring_write_pause(uint32_t reason, uint64_t start) {
    uint64_t end = tl_ring_now();
    tl_ring_write_event(
        &(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_PAUSE, reason), .sp = end - start, .time = end});
}

static uint32_t forbidden_calls(void) {
    return tl_ring_state->forbidden;
}

const struct tl_ring_calls tl_ring_calls = {tl_ring_write_event, tl_ring_arena, tl_ring_hold,
                                            tl_ring_let_go,      tl_ring_now,   forbidden_calls};
