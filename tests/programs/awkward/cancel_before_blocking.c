// Threads are cancelled just as they enter a call that blocks for ever. A request that slips between the C
// library's check and its system call leaves the thread there.
// build:
// exit: 0
// calls: worker 1500
#define _GNU_SOURCE 1
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 1500, PATIENCE_S = 20 };

static int silent[2];
static sem_t never, started;
static atomic_int cleaned;

static void clean_up(void *unused) {
    (void)unused;
    cleaned++;
}

__attribute__((noipa)) void *worker(void *number) {
    char byte;
    pthread_cleanup_push(clean_up, NULL);
    sem_post(&started);
    /* The delay sweeps the call's entry across the moment at which the request arrives. */
    for (volatile long delay = (long)number * 37 % 20000; delay > 0; delay--) continue;
    switch ((long)number % 3) {
    case 0: read(silent[0], &byte, 1); break;
    case 1: poll(&(struct pollfd){silent[0], POLLIN, 0}, 1, -1); break;
    default: sem_wait(&never);
    }
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    if (pipe(silent) || sem_init(&never, 0, 0) || sem_init(&started, 0, 0)) return 1;
    for (long i = 0; i < THREADS; i++) {
        pthread_t thread;
        void *result = NULL;
        pthread_create(&thread, NULL, worker, (void *)i);
        sem_wait(&started);
        pthread_cancel(thread);
        if (pthread_timedjoin_np(thread, &result, &(struct timespec){time(NULL) + PATIENCE_S, 0})) return 2;
        if (result != PTHREAD_CANCELED) return 3;
    }
    printf("%d\n", cleaned);
}
