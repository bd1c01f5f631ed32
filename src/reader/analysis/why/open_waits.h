/* Finds the waits that had not ended when the recording did, or their process. Times are ticks. */
#ifndef TL_READER_ANALYSIS_WHY_OPEN_WAITS_H
#define TL_READER_ANALYSIS_WHY_OPEN_WAITS_H

#include "reader/analysis/why/gathering.h"

struct tl_open_wait {
    uint32_t thread;
    uint64_t start, end;
    /* It owns its name. Its waker is 0 unless that may hold what the thread waits for. */
    struct tl_wait_event wait;
    bool is_for_lock;
    bool is_holder_in_doubt; /* the futex may be no lock, since its stack does not say */
    bool is_habit;           /* the thread's previous wait was at the same place, and ended */
};

struct tl_open_waits {
    TL_ARRAY(struct tl_open_wait) all; /* one for each thread at most */
    struct tl_map places;              /* from a thread to 1 more than its index */
    struct tl_map last_ended;          /* from a process to the end of its latest other wait */
    uint64_t kept_from;                /* where a flight recorder's last save begins; else 0 */
};

/* Reads the waits that end at `since` or later. */
struct tl_open_waits tl_open_waits_of(struct tl_evidence_source *source, uint64_t since);
/* NULL if the thread was in none. */
const struct tl_open_wait *tl_open_wait_of(const struct tl_open_waits *waits, uint32_t thread);
void tl_open_waits_release(struct tl_open_waits *waits);

#endif
