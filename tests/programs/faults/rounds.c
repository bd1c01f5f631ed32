/* Threads whose every event can be checked from the capture alone; tests/support/rounds.py has the rules.
 * It runs until its standard input ends, goes on for long enough to fill a ring, and prints "done". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tickline/tickline.h>
#include <unistd.h>

enum { WORKERS = 3, BURST = 8, SHORT_LIFE = 3 * BURST, LAST_SPINS = 100000, MOST_THREADS = 1 << 16 };

/* In the file "progress", which outlives a kill: how many rounds each thread has completed. The first spins.
 */
static struct progress { volatile long tid, rounds; } * progress;
static atomic_int threads;
static atomic_bool ending;

__attribute__((noipa)) long step(long number) {
    return 3 * number + 1;
}

__attribute__((noipa)) long round_of(long number) {
    TL_ZONE("zone");
    for (long i = 0; i <= number % 3; i++)
        if (step(4 * number + i) != 12 * number + 3 * i + 1) abort();
    return 3 * number + 1;
}

__attribute__((noipa)) long spin_inner(long number) {
    return number + 1;
}

__attribute__((noipa)) long spin(long number) {
    return spin_inner(number) + 1;
}

static void *keep_spinning(void *unused) {
    pthread_setname_np(pthread_self(), "spinner");
    for (long left = LAST_SPINS; left; left -= ending) {
        if (spin(progress->rounds) != progress->rounds + 2) abort();
        progress->rounds++;
    }
    return unused;
}

static void *work(void *rounds) {
    pthread_setname_np(pthread_self(), "worker");
    struct progress *own = &progress[++threads];
    own->tid = gettid();
    while (!ending && own->rounds != (long)rounds) {
        if (round_of(own->rounds) != 3 * own->rounds + 1) abort();
        if (++own->rounds % BURST == 0) usleep(2000);
    }
    return NULL;
}

static pthread_t start(void *(*body)(void *), long argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, (void *)argument)) abort();
    return thread;
}

static void *keep_replacing(void *unused) {
    while (!ending && threads < MOST_THREADS - WORKERS) pthread_join(start(work, SHORT_LIFE), NULL);
    return unused;
}

int main(void) {
    int fd = open("progress", O_RDWR | O_CREAT, 0644);
    if (ftruncate(fd, MOST_THREADS * sizeof *progress)) return 1;
    progress = mmap(NULL, MOST_THREADS * sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    pthread_t all[] = {start(keep_spinning, 0), start(keep_replacing, 0), start(work, -1), start(work, -1)};
    dprintf(1, "%d\n", getpid());
    while (getchar() != EOF) {
    }
    ending = true;
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) pthread_join(all[i], NULL);
    puts("done");
    return 0;
}
