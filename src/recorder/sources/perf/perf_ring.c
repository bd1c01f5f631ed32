#include "recorder/sources/perf/perf_ring.h"

#include "core/base/clock.h"

#include <limits.h>

enum {
    FEWEST_SAMPLES = 8,                   /* that a ring must hold, if need be with less of each stack */
    LARGEST_OTHER_RECORD = PATH_MAX + 128 /* a mapping */
};

size_t tl_perf_ring_stack_size(const struct tl_perf_ring *ring) {
    return ring->carries & TL_CARRIES_SAMPLES ? TL_MIN(ring->size / FEWEST_SAMPLES, TL_MAX_STACK_COPY) : 0;
}

/* The bytes of the record at `tail`, or none if its size is impossible. Records are aligned to the size of
 * their header, so a header never wraps. */
static struct tl_cursor record_at(struct tl_perf_ring *ring, uint64_t tail, uint64_t head) {
    const uint8_t *data = (const uint8_t *)ring->control + ring->control->data_offset;
    size_t offset = tail & (ring->size - 1), written = TL_MIN(head - tail, ring->size);
    struct tl_cursor before_wrap = tl_cursor_over(data + offset, TL_MIN(written, ring->size - offset));
    size_t size = tl_raw_perf_record_size(before_wrap);
    if (size > written) return tl_cursor_over(NULL, 0);
    if (size <= before_wrap.left) return tl_take_cursor(&before_wrap, size);
    ring->unwrapped.size = 0;
    tl_put(&ring->unwrapped, before_wrap.at, before_wrap.left);
    tl_put(&ring->unwrapped, data, size - before_wrap.left);
    return tl_cursor_over(ring->unwrapped.bytes, size);
}

/* A thread that starts during an attach can be covered by two events, an inherited one and its own. Keep the
 * records of the first that delivers. Switch to the other if it delivers twice in a row, since the tid has
 * then passed to a new thread. */
static bool is_duplicate(struct tl_perf_ring *ring, const struct tl_raw_perf_record *raw) {
    if (raw->type == PERF_RECORD_LOST) return false;
    uint64_t events = tl_map_get(&ring->chosen_events, raw->tid);
    uint32_t event = (uint32_t)raw->event_id, chosen = (uint32_t)events, other = (uint32_t)(events >> 32);
    bool is_kept = !events || event == chosen || event == other;
    if (is_kept || !other)
        tl_map_set(&ring->chosen_events, raw->tid, is_kept ? event : (uint64_t)event << 32 | chosen);
    return !is_kept;
}

void tl_perf_ring_forget_thread(struct tl_perf_ring *ring, uint32_t tid) {
    tl_map_set(&ring->chosen_events, tid, 0);
}

static void take_record(struct tl_perf_ring *ring, const struct tl_raw_perf_record *raw,
                        tl_perf_records *records) {
    ring->last_ns = raw->ns;
    if (raw->type == PERF_RECORD_LOST && !(ring->carries & TL_CARRIES_SAMPLES)) return;
    struct tl_perf_record record;
    if (!tl_perf_record_decode(raw, &record)) return;
    record.cpu = ring->cpu;
    TL_PUSH(records, record);
}

/* The kernel reports a loss only with its next record, which is late and may never come. So the reader notes
 * where the ring was full, and reports the gap when it has read that far. */
static void note_gap(struct tl_perf_ring *ring, uint64_t head) {
    if (!ring->full_at) ring->full_at = head;
    ring->gap_end_ns = tl_monotonic_ns();
}

static void report_gap(struct tl_perf_ring *ring, uint64_t tail, tl_perf_records *records) {
    if (!ring->full_at || tail < ring->full_at) return;
    ring->full_at = 0;
    TL_PUSH(records, (struct tl_perf_record){
                         .ns = ring->last_ns, .kind = TL_PERF_GAP, .gap = {ring->gap_end_ns, ring->carries}});
}

void tl_perf_ring_read(struct tl_perf_ring *ring, uint64_t horizon_ns, bool has_duplicates,
                       tl_perf_records *records) {
    /* Pairs with the kernel's barrier between writing a record and advancing the head. */
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t start = ring->control->data_tail;
    uint64_t tail = start;
    while (tail != head) {
        struct tl_cursor bytes = record_at(ring, tail, head);
        struct tl_raw_perf_record raw;
        if (tl_raw_perf_record_split(bytes, &raw)) {
            if (raw.ns >= horizon_ns) break;
            if (!has_duplicates || !is_duplicate(ring, &raw)) take_record(ring, &raw, records);
            tail += bytes.left;
        } else {
            /* Without this record's size the next cannot be found, so all up to the head are lost. */
            note_gap(ring, head);
            tail = head;
        }
        report_gap(ring, tail, records);
    }
    head = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED);
    /* Pairs with the kernel's load of the tail, after which it may overwrite the records. */
    __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    if (head - start + LARGEST_OTHER_RECORD + tl_perf_ring_stack_size(ring) <= ring->size) return;
    note_gap(ring, head);
    report_gap(ring, tail, records);
}

void tl_perf_ring_release(struct tl_perf_ring *ring) {
    tl_map_release(&ring->chosen_events);
    tl_buffer_release(&ring->unwrapped);
}
