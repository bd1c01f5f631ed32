// Prints the nanoseconds that each system call or lock of a loop takes, ten calls below main.
#define _GNU_SOURCE
#include "../../tests/programs/pin.h"
#include "timing.h"
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))

enum { DEPTH = 10, BATCHES = 10 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int there[2], back[2], word;
static volatile int sink;

static void wake(void) {
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}
static void lock(void) {
    pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);
}

static void pass(int to, int from) {
    char byte;
    if (write(to, "x", 1) != 1 || read(from, &byte, 1) != 1) abort();
}

static void write_and_read(void) {
    pass(there[1], there[0]);
}
static void ask(void) {
    pass(there[1], back[0]);
}

static void answer(void) {
    char byte;
    if (read(there[0], &byte, 1) != 1 || write(back[1], "x", 1) != 1) abort();
}

// Returns the time of a step in the fastest batch.
FUNCTION double descend(int depth, void (*step)(void), long steps) {
    double best = depth > 1 ? descend(depth - 1, step, steps) : 1e18;
    for (int batch = 0; depth == 1 && batch < BATCHES; batch++) {
        double start = now_ns();
        for (long i = 0; i < steps; i++) step();
        double each = (now_ns() - start) / (double)steps;
        if (each < best) best = each;
    }
    sink = depth;
    return best;
}

// A program with one thread would skip the lock's atomic instructions, so there is always a second.
static void *partner(void *steps) {
    if (steps)
        descend(DEPTH, answer, (long)steps);
    else
        pause();
    return NULL;
}

// Its stack shows whether waits were recorded.
FUNCTION void nap(void) {
    sink = usleep(1000);
}

static const struct loop {
    const char *name;
    void (*step)(void);
    long steps;
    int calls;
} loops[] = {{"wake", wake, 100000, 1},
             {"pipe", write_and_read, 50000, 2},
             {"hand-off", ask, 10000, 4},
             {"lock", lock, 1000000, 1}};

int main(int argc, char **argv) {
    if (argc != 2 || pipe(there) || pipe(back)) return 2;
    // On one CPU, a hand-off takes the time of both threads' calls, and none to rouse another CPU.
    pin_to(sched_getcpu());
    for (const struct loop *loop = loops; loop < loops + sizeof loops / sizeof *loops; loop++) {
        if (strcmp(argv[1], loop->name) != 0) continue;
        pthread_t thread;
        if (pthread_create(&thread, NULL, partner, (void *)(loop->step == ask ? loop->steps : 0))) return 1;
        printf("%f\n", descend(DEPTH, loop->step, loop->steps) / loop->calls);
    }
    nap();
}
