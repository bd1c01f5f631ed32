/* The times for which a garbage collector stopped the program. A pause holds up every thread of its process,
 * whichever reported it. Times are ticks. */
#ifndef TL_READER_ANALYSIS_MEMORY_PAUSES_H
#define TL_READER_ANALYSIS_MEMORY_PAUSES_H

#include "core/capture/event_walk.h"

/* Visits, in the order of time, the selected events of these kinds, where selecting a thread selects its
 * whole process. */
void tl_walk_process_events(const struct tl_capture *capture, const struct tl_selection *selection,
                            uint32_t kinds, void (*visit)(void *context, const struct tl_event *event),
                            void *context);

struct tl_pause {
    uint32_t process, thread; /* the thread that reported it, or 0 */
    uint32_t generation;
    uint64_t start, duration;
    /* The part of it that the earlier pauses of its process do not cover. These intervals are disjoint, and
     * empty for a pause that lies within another. */
    uint64_t held_from, held_until;
};

struct tl_pauses {
    TL_ARRAY(struct tl_pause) all; /* by process, then by time */
};

/* Set the selection's `overlapping` to keep a pause that began before the range. Release with TL_RELEASE. */
struct tl_pauses tl_pauses_of(const struct tl_capture *capture, const struct tl_selection *selection);

struct tl_pause_run {
    const struct tl_pause *items; /* borrowed; in the order of time */
    size_t count;
    uint64_t held; /* the part of the range that they cover */
};

/* The pauses that held up the threads of a process between two times. Takes logarithmic time to find. */
struct tl_pause_run tl_pauses_between(const struct tl_pauses *pauses, uint32_t process, uint64_t since,
                                      uint64_t until);

#endif
