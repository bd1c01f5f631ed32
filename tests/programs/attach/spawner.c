/* A thread starts threads without a pause until an order comes, and then works on each CPU that is named. */
#define _GNU_SOURCE
#include "../pin.h"
#include "../samples/spin.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { IDLERS = 400, STAYER_EVERY = 4, MOST_STAYERS = 2000, SMALL_STACK = 1 << 17, WORK_MS = 50 };

static atomic_bool is_told;

__attribute__((noipa)) static void work(void) {
    spin(WORK_MS);
}

static void *leave(void *unused) {
    return unused;
}

static void *stay(void *unused) {
    pause();
    return unused;
}

static pthread_t start(void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, argument)) abort();
    return thread;
}

static void *spawn_then_work(void *cpus) {
    for (long turn = 0; !atomic_load(&is_told); turn++) {
        if (turn % STAYER_EVERY || turn / STAYER_EVERY >= MOST_STAYERS) {
            pthread_join(start(leave, NULL), NULL);
        } else {
            start(stay, NULL);
            sched_yield();
        }
    }
    for (char **cpu = cpus; *cpu; cpu++) {
        pin_to(atoi(*cpu));
        work();
    }
    return NULL;
}

int main(int count, char **arguments) {
    if (count < 2) return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* On one CPU, the kernel swaps a thread's perf events with those of its children. */
    pin_to(atoi(arguments[1]));
    pthread_t spawner = start(spawn_then_work, arguments + 1);
    for (int i = 0; i < IDLERS; i++) start(stay, NULL);
    puts("ready");
    getchar();
    atomic_store(&is_told, true);
    pthread_join(spawner, NULL);
    puts("done");
    while (getchar() != EOF) {
    }
}
