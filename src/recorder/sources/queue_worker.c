#include "recorder/sources/queue_worker.h"

#include "core/base/syscall.h"

enum { HOLD_BACK_MS = 100 };

static void *run(void *context) {
    struct tl_queue_worker *worker = context;
    for (bool is_last = false; !is_last;) {
        uint32_t wakeups = worker->wakeups;
        is_last = worker->is_stopping;
        worker->work(worker->context, is_last);
        if (!is_last) tl_futex_wait(&worker->wakeups, wakeups, worker->idle_ms);
    }
    return NULL;
}

int tl_queue_worker_start(struct tl_queue_worker *worker) {
    uint64_t signals = tl_signals_block();
    int code = pthread_create(&worker->thread, NULL, run, worker);
    tl_signals_restore(signals);
    return code;
}

static void wake(struct tl_queue_worker *worker) {
    worker->wakeups++;
    tl_futex_wake(&worker->wakeups);
}

void tl_queue_worker_urge(struct tl_queue_worker *worker, uint32_t rounds, bool is_far_behind) {
    wake(worker);
    if (is_far_behind) tl_futex_wait(&worker->rounds, rounds, HOLD_BACK_MS);
}

void tl_queue_worker_has_taken(struct tl_queue_worker *worker) {
    worker->rounds++;
    tl_futex_wake(&worker->rounds);
}

void tl_queue_worker_stop(struct tl_queue_worker *worker) {
    worker->is_stopping = true;
    wake(worker);
    pthread_join(worker->thread, NULL);
}
