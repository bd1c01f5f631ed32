/* The engine's lock. A fork waits for it, so that the child finds the engine's state whole. */
#include "guest/profiler/engine.h"
#include "guest/profiler/threads.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state; /* of the thread that holds it */

void tl_engine_lock(void) {
    tl_local.muted++;
    pthread_mutex_lock(&lock);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
}

void tl_engine_unlock(void) {
    pthread_setcancelstate(cancel_state, NULL);
    pthread_mutex_unlock(&lock);
    tl_local.muted--;
}

__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(tl_engine_lock, tl_engine_unlock, tl_engine_unlock);
}

bool tl_engine_try_lock(void) {
    if (pthread_mutex_trylock(&lock)) return false;
    tl_local.muted++;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    return true;
}
