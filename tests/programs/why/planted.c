/* Serves thousands of requests, of which one is slow in the way that the argument names. Prints that one's
 * own account of itself: its nanoseconds in all, and on the CPU. */
#define _GNU_SOURCE
#include "../pin.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN __attribute__((noipa))

enum { REQUESTS = 5000, SLOW_REQUEST = 3217, WAIT_US = 200000, SPIN_NS = 80000000, RIVALS = 3 };
enum { PAGE = 4096, STORM_BYTES = 32 << 20 };

static volatile unsigned long sink;
static void (*trouble)(void);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t locked;
static int channel[2];

static long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static inline __attribute__((always_inline)) void count_to(int limit) {
    for (int i = 0; i < limit; i++) sink += (unsigned long)i;
}

OWN void back_off(void) {
    usleep(WAIT_US);
    sink++;
}

OWN void update_index(void) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    sink++;
}

OWN void fetch_reply(void) {
    char byte;
    sink += (unsigned long)read(channel[0], &byte, 1);
}

OWN void rehash(void) {
    unsigned long state = sink | 1;
    for (long end = now(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 500000; i++) state = state * state + 1;
    sink = state;
}

OWN void touch_pages(void) {
    for (long end = now(CLOCK_THREAD_CPUTIME_ID) + 3L * SPIN_NS; now(CLOCK_THREAD_CPUTIME_ID) < end;) {
        volatile char *pages = mmap(NULL, STORM_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t at = 0; at < STORM_BYTES; at += PAGE) pages[at] = 1;
        munmap((void *)pages, STORM_BYTES);
    }
}

OWN void parse(void) {
    count_to(300);
}

OWN void dispatch(int id) {
    if (id == SLOW_REQUEST) trouble();
    sink++;
}

OWN int handle(int id, const char *path) {
    parse();
    dispatch(id);
    return (int)strlen(path);
}

/* It leaves by a tail call, so no stack shows it. */
OWN void nap(int id) {
    if (id == SLOW_REQUEST) usleep(WAIT_US);
}

static void *hold_lock_and_reply(void *unused) {
    pthread_mutex_lock(&lock);
    sem_post(&locked);
    usleep(WAIT_US);
    pthread_mutex_unlock(&lock);
    if (write(channel[1], "", 1) != 1) abort();
    return unused;
}

static void start_other_thread(void) {
    pthread_t thread;
    if (pipe(channel) || sem_init(&locked, 0, 0) || pthread_create(&thread, NULL, hold_lock_and_reply, NULL))
        abort();
    while (sem_wait(&locked)) continue;
}

static void start_rivals(pid_t *rivals) {
    pin_to(sched_getcpu());
    for (int i = 0; i < RIVALS; i++) {
        rivals[i] = fork();
        if (rivals[i] < 0) abort();
        if (rivals[i]) continue;
        alarm(20);
        for (;;) count_to(1000);
    }
}

int main(int argc, char **argv) {
    const char *way = argc > 1 ? argv[1] : "";
    pid_t rivals[RIVALS] = {0};
    trouble = !strcmp(way, "sleep")    ? back_off
              : !strcmp(way, "lock")   ? update_index
              : !strcmp(way, "read")   ? fetch_reply
              : !strcmp(way, "faults") ? touch_pages
                                       : rehash;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (int id = 0; id < REQUESTS; id++) {
        if (id != SLOW_REQUEST) {
            !strcmp(way, "tail") ? nap(id) : (void)handle(id, "/quick");
            continue;
        }
        if (trouble == update_index || trouble == fetch_reply) start_other_thread();
        if (!strcmp(way, "rival")) start_rivals(rivals);
        long wall = now(CLOCK_MONOTONIC);
        long cpu = now(CLOCK_THREAD_CPUTIME_ID);
        !strcmp(way, "tail") ? nap(id) : (void)handle(id, "/slow");
        printf("%ld %ld\n", now(CLOCK_MONOTONIC) - wall, now(CLOCK_THREAD_CPUTIME_ID) - cpu);
        for (int i = 0; i < RIVALS && rivals[i]; i++) {
            kill(rivals[i], SIGKILL);
            waitpid(rivals[i], NULL, 0);
        }
    }
    return 0;
}
