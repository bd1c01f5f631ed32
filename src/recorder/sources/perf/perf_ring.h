/* Reads one of the kernel's perf rings. One thread at a time. */
#ifndef TL_RECORDER_SOURCES_PERF_PERF_RING_H
#define TL_RECORDER_SOURCES_PERF_PERF_RING_H

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "recorder/sources/perf/perf_record.h"

struct tl_perf_ring {
    int fd;
    uint16_t cpu;
    unsigned carries;
    /* The ring was opened while the program ran, and stays empty until following.h connects events to it. */
    bool finds_running;
    struct perf_event_mmap_page *control;
    size_t size; /* of the data, which is a power of two */

    uint64_t last_ns;            /* the time of the latest record read */
    uint64_t full_at;            /* the head when the ring was found full; 0 once that gap is reported */
    uint64_t gap_end_ns;         /* when the ring had room again */
    struct tl_map chosen_events; /* by tid: the event whose records are kept, and in the upper half another */
    struct tl_buffer unwrapped;  /* a record that runs over the end of the ring */
};

/* How much of the user stack each sample of this ring holds. */
size_t tl_perf_ring_stack_size(const struct tl_perf_ring *ring);
/* Appends the records from before `horizon_ns`, and a TL_PERF_GAP where some may have been lost. With
 * `has_duplicates`, a thread may have several events that write to this ring, and only one is believed. */
void tl_perf_ring_read(struct tl_perf_ring *ring, uint64_t horizon_ns, bool has_duplicates,
                       tl_perf_records *records);
/* The thread has ended, so its tid may come back with another event. */
void tl_perf_ring_forget_thread(struct tl_perf_ring *ring, uint32_t tid);
/* Leaves the descriptor and the mapping alone. */
void tl_perf_ring_release(struct tl_perf_ring *ring);

#endif
