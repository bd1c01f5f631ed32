/* All that the thread for system calls knows. Times are ticks. */
#ifndef TL_RECORDER_SOURCES_CALLS_STATE_H
#define TL_RECORDER_SOURCES_CALLS_STATE_H

#include "recorder/sources/calls/callers.h"
#include "recorder/sources/calls/events.h"

enum { TL_RECENT_ENDS = 256 };

struct tl_process_end {
    struct tl_act act;
    uint32_t pid, parent_pid;
};

struct tl_call_state {
    bool records_waits, records_io, may_copy_memory;
    uint64_t origin; /* the clock's reading at time 0 */
    double ticks_per_ns;
    struct tl_clock_point clock; /* a recent one, whose ticks count from time 0 */
    uint64_t real_time_ns;       /* at that point */

    struct tl_caller_table callers;
    struct tl_descriptors descriptors;
    struct tl_futexes futexes;
    struct tl_shared_places places;
    struct tl_map joins; /* the open waits that may be for a thread's end, by its tid */
    struct tl_process_end ends[TL_RECENT_ENDS];
    size_t end_count;                     /* ever */
    struct tl_signals_sent group_signals; /* to more than one process */
    struct tl_call_events events;
};

/* Call it once no thread is left. */
static inline void tl_call_state_release(struct tl_call_state *state) {
    tl_caller_table_release(&state->callers);
    tl_descriptors_release(&state->descriptors);
    tl_futexes_release(&state->futexes);
    tl_shared_places_release(&state->places);
    tl_map_release(&state->joins);
    tl_call_events_release(&state->events);
}

static inline bool tl_records_waits(const struct tl_call_state *state,
                                    const struct tl_calling_thread *thread) {
    return state->records_waits && !thread->process->lacks_waits;
}

static inline uint64_t tl_call_ticks(const struct tl_call_state *state, uint64_t ns) {
    double ticks = (double)ns * state->ticks_per_ns;
    return ticks < (double)(1ULL << TL_TIME_BITS) ? (uint64_t)ticks : 1ULL << TL_TIME_BITS;
}

#endif
