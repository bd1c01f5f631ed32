/* Blocks are the times for which a thread was blocked, each with the wait that it lay in. Times are ticks. */
#ifndef TL_READER_ANALYSIS_WHY_BLOCKS_H
#define TL_READER_ANALYSIS_WHY_BLOCKS_H

#include "reader/analysis/waits/manner.h"

struct tl_blocked_time {
    uint64_t start, end;
    uint32_t thread;
    uint32_t collector; /* the other thread that was collecting garbage meanwhile, or 0 */
    bool is_paused;     /* another thread, or one that is not known, was collecting garbage */
    bool is_for_gc;     /* the thread waited for that collection */
    bool is_for_gil;    /* it waited for Python's GIL. Set by tl_join_retries */
    bool is_watched;    /* it lay in a wait. If not, `wait` has only a stack */
    bool is_retried;    /* `wait` has the outcome and the waker of a later try */
    struct tl_wait_event wait;
    uint64_t woken;    /* when the wait was woken */
    bool is_first;     /* it is no later part of one switch */
    uint64_t lateness; /* for how long after `end` the thread was late from this wait */

    /* These tell what the thread did between two blocks. */
    uint64_t preempted_before;
    uint64_t wakes_before; /* without the releases of locks */
};

typedef TL_ARRAY(struct tl_blocked_time) tl_blocked_times;

/* Whether two waits are on one thing. A condition variable of glibc takes turns between two words. */
bool tl_waits_are_on_one_thing(const struct tl_wait_event *a, const struct tl_wait_event *b);

/* The locks that a runtime builds on a condition variable or a semaphore. Python's conditions and queues wait
 * for a TL_PYTHON_LOCK too, so that one may have no holder. */
enum tl_runtime_lock { TL_NO_RUNTIME_LOCK, TL_PYTHON_GIL, TL_PYTHON_LOCK, TL_JAVA_MONITOR };

enum tl_runtime_lock tl_runtime_lock_of(const struct tl_capture *capture, uint32_t stack);

/* The last try for the GIL may time out just as its holder drops it. That holder then waits until the taker
 * wakes it, which shows who it was. `wake` is the thread's, and follows its last block and
 * `preempted_before` without a CPU in all. */
void tl_note_gil_handover(const struct tl_capture *capture, struct tl_blocked_time *last,
                          const struct tl_event *wake, uint64_t preempted_before);

/* A wait that came to nothing and was tried again at once takes the outcome of the last try. The blocks are
 * of one thread, and in order. */
void tl_join_retries(struct tl_futex_uses *uses, tl_blocked_times *blocks);

#endif
