#include "recorder/system/poller.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"

enum { SHORTEST_PAUSE_MS = 8, PAUSE_MS_PER_TASK = 1 };

static void *poll_until_stopped(void *context) {
    struct tl_poller *poller = context;
    for (uint32_t rung = atomic_load(poller->bell); !atomic_load(&poller->stopping);
         rung = atomic_load(poller->bell)) {
        size_t tasks = poller->poll(poller->context);
        tl_futex_wait(poller->bell, rung, (long)TL_MAX(SHORTEST_PAUSE_MS, tasks * PAUSE_MS_PER_TASK));
    }
    return NULL;
}

void tl_poller_ensure_started(struct tl_poller *poller) {
    if (poller->started) return;
    if (!poller->bell) poller->bell = &poller->stopping;
    uint64_t signals = tl_signals_block();
    poller->started = pthread_create(&poller->thread, NULL, poll_until_stopped, poller) == 0;
    tl_signals_restore(signals);
}

void tl_poller_stop(struct tl_poller *poller) {
    if (!poller->started) return;
    atomic_store(&poller->stopping, 1);
    atomic_fetch_add(poller->bell, 1);
    tl_futex_wake(poller->bell);
    pthread_join(poller->thread, NULL);
}
