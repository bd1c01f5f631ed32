/* Each thread starts the next and ends, until an order comes. The last one works. */
#include "../samples/spin.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { IDLERS = 400, WORK_MS = 150 };

static atomic_bool is_told;
static sem_t done;

__attribute__((noipa)) static void work(void) {
    spin(WORK_MS);
}

static void start(void *(*run)(void *)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, NULL)) abort();
}

static void *stay(void *unused) {
    pause();
    return unused;
}

static void *hand_on(void *unused) {
    if (atomic_load(&is_told)) {
        work();
        sem_post(&done);
    } else {
        start(hand_on);
    }
    return unused;
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&done, 0, 0);
    for (int i = 0; i < IDLERS; i++) start(stay);
    start(hand_on);
    puts("ready");
    getchar();
    atomic_store(&is_told, true);
    sem_wait(&done);
    puts("done");
    while (getchar() != EOF) {
    }
}
