/* Calls a function every few milliseconds, on a thread that blocks every signal. */
#ifndef TL_RECORDER_SYSTEM_POLLER_H
#define TL_RECORDER_SYSTEM_POLLER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Set the first three and zero the rest. */
struct tl_poller {
    /* Returns how many tasks it had to read. The more, the longer the pause, so that polling stays cheap. */
    size_t (*poll)(void *context);
    void *context;
    _Atomic uint32_t *bell; /* a futex that cuts a pause short; may be NULL */

    pthread_t thread;
    bool started;
    _Atomic uint32_t stopping;
};

void tl_poller_ensure_started(struct tl_poller *poller);
void tl_poller_stop(struct tl_poller *poller);

#endif
