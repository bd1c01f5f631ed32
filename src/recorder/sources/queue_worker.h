/* A thread that empties a queue which the collector fills. If it falls far behind, it slows the draining of
 * the rings, which holds the program back. */
#ifndef TL_RECORDER_SOURCES_QUEUE_WORKER_H
#define TL_RECORDER_SOURCES_QUEUE_WORKER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Set those before `thread`, and zero the rest. */
struct tl_queue_worker {
    /* Takes the queue, calls tl_queue_worker_has_taken, and works through it. */
    void (*work)(void *context, bool is_last);
    void *context;
    long idle_ms; /* the longest pause between two rounds */

    pthread_t thread;
    _Atomic uint32_t wakeups,
        rounds; /* futexes: how often it was woken, and how often it has taken the queue */
    atomic_bool is_stopping;
};

/* Returns 0 or an errno. */
int tl_queue_worker_start(struct tl_queue_worker *worker);
/* For the main thread. `rounds` was read before the queue's length. */
void tl_queue_worker_urge(struct tl_queue_worker *worker, uint32_t rounds, bool is_far_behind);
void tl_queue_worker_has_taken(struct tl_queue_worker *worker);
/* Waits for a last round. */
void tl_queue_worker_stop(struct tl_queue_worker *worker);

#endif
