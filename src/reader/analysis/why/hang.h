/* Says who waits for whom in a capture that ends in a hang. */
#ifndef TL_READER_ANALYSIS_WHY_HANG_H
#define TL_READER_ANALYSIS_WHY_HANG_H

#include "reader/analysis/why/link.h"

/* A deadlock is only possible if the locks' holders are not known, and only likely if its cycle passes
 * through a pipe, to which any other thread might yet write. */
enum tl_deadlock { TL_NO_DEADLOCK, TL_POSSIBLE_DEADLOCK, TL_LIKELY_DEADLOCK, TL_DEADLOCK };

/* A thread that is stuck in a wait, or that one is waiting for. */
struct tl_hung_thread {
    struct tl_explanation link; /* it has a holdup if the thread is in a wait */
    uint32_t holder;            /* the thread that it waits for, or 0 */
    enum tl_deadlock deadlock;  /* whether it is part of a cycle */
    bool has_ended;
    size_t alike; /* other threads that wait at the same place for the same holder, and are not listed */
};

struct tl_hang {
    TL_ARRAY(struct tl_hung_thread)
    threads; /* none if there is no hang; each is followed by its holder, if new */
    enum tl_deadlock deadlock;
    size_t omitted;
};

/* Looks for a hang of the selected threads. If `subject` is not NULL, its unfinished calls count as hung too
 * once they have waited for longer than any of `ranking` took. */
struct tl_hang tl_hang_of(const struct tl_capture *capture, const struct tl_selection *selection,
                          const struct tl_subject *subject, const struct tl_ranking *ranking);
void tl_hang_release(struct tl_hang *hang);

#endif
