/* Leaves the CPU in the way that its argument names. */
#define _GNU_SOURCE
#include "../pin.h"
#include "spin.h"

#include <alloca.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WAIT_US = 20000, ROUNDS = 8, IDLE_THREADS = 1000, RALLIES = 50000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static int there[2], back[2];
static volatile int done;

static void pass(int from, int to) {
    char byte = 0;
    if ((to && write(to, &byte, 1) != 1) || (from && read(from, &byte, 1) != 1)) abort();
}

/* Leaves frame records on the stack that a careless search would take for live ones. */
__attribute__((noipa)) void litter(int depth) {
    if (depth) litter(depth - 1);
    done++;
}

__attribute__((noipa)) void in_sleep(void) {
    char untouched[512];
    __asm__ volatile("" : : "r"(untouched));
    if (usleep(WAIT_US)) abort();
}

__attribute__((noipa)) void in_alloca(size_t size) {
    __asm__ volatile("" : : "r"(alloca(size)));
    if (usleep(WAIT_US)) abort();
}

__attribute__((noipa)) void in_lock(void) {
    pthread_mutex_lock(&mutex);
    if (pthread_mutex_unlock(&mutex)) abort();
}

__attribute__((noipa)) void in_read(void) {
    char byte;
    if (read(there[0], &byte, 1) != 1) abort();
}

static void *hold_up(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex);
        pthread_barrier_wait(&barrier);
        usleep(WAIT_US);
        pthread_mutex_unlock(&mutex);
        usleep(WAIT_US);
        pass(0, there[1]);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static pthread_t start(void *(*function)(void *)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 16);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, function, NULL)) abort();
    return thread;
}

__attribute__((noipa)) void wait_in_turn(void) {
    void (*volatile through_pointer)(void) = in_sleep;
    pthread_barrier_init(&barrier, NULL, 2);
    start(hold_up);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&barrier);
        in_lock();
        in_read();
        litter(50);
        through_pointer();
        litter(50);
        in_alloca(400);
        pthread_barrier_wait(&barrier);
    }
}

static void *compete(void *unused) {
    spin(150);
    return unused;
}

__attribute__((noipa)) void *stay_idle(void *unused) {
    pause();
    done++;
    return unused;
}

static void *return_ball(void *unused) {
    pass(there[0], 0);
    for (;;) pass(there[0], back[1]);
    return unused;
}

int main(int argc, char **argv) {
    const char *how = argv[argc - 1];
    if (pipe(there) || pipe(back)) abort();
    if (!strcmp(how, "block")) wait_in_turn();
    if (!strcmp(how, "compete")) {
        pin_to(sched_getcpu());
        pthread_t rival = start(compete);
        compete(NULL);
        pthread_join(rival, NULL);
    }
    if (!strcmp(how, "idle")) {
        for (int i = 0; i < IDLE_THREADS; i++) start(stay_idle);
        usleep(1000 * atoi(argv[1]));
    }
    if (!strcmp(how, "rally-on")) {
        start(return_ball);
        for (pass(0, there[1]);;) pass(back[0], there[1]);
    }
    if (!strcmp(how, "rally")) {
        pin_to(sched_getcpu());
        start(return_ball);
        for (int i = 0; i < RALLIES; i++) pass(back[0], there[1]);
    }
}
