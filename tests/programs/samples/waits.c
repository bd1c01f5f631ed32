/* Leaves the CPU in the way that its argument names, and prints what its own clocks have measured. */
#define _GNU_SOURCE
#include "../pin.h"
#include "spin.h"

#include <alloca.h>
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WAIT_MS = 20, ROUNDS = 8, IDLE_THREADS = 1000, RALLIES = 50000 };
enum { IN_LOCK, IN_READ, IN_SLEEP, IN_ALLOCA, WAYS };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_t main_thread;
static int there[2], back[2];
static volatile int done;
/* The waits of each way lasted at least as long as the waker saw, and at most as long as the waiter did. */
static long least_ns[WAYS], most_ns[WAYS];
static _Atomic long away_ns;

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool is_asleep(pid_t pid, pid_t tid) {
    char text[256] = "";
    sprintf(text, "/proc/%d/task/%d/stat", pid, tid);
    int fd = open(text, O_RDONLY);
    bool has_ended = fd < 0 || read(fd, text, sizeof text - 1) <= 0;
    close(fd);
    return has_ended || strstr(text, ") S ");
}

/* All but the calling thread. */
static bool are_asleep(pid_t pid) {
    char path[32];
    sprintf(path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    bool all = true;
    for (struct dirent *entry; all && (entry = readdir(threads));) {
        pid_t tid = atoi(entry->d_name);
        all = !tid || tid == gettid() || is_asleep(pid, tid);
    }
    closedir(threads);
    return all;
}

/* Waits until our other threads sleep, and then for so many milliseconds. Those in which a thread of the
 * recorder is at work or waits for a CPU do not count, so a busy machine gives the recorder no fewer turns.
 * Returns how long our threads were seen to sleep. */
static long let_recorder_run(int milliseconds) {
    while (!are_asleep(getpid())) usleep(1000);
    long start = now_ns();
    for (; milliseconds; milliseconds -= are_asleep(getppid())) usleep(1000);
    return now_ns() - start;
}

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
    if (!sleep(60)) abort();
}

__attribute__((noipa)) void in_alloca(size_t size) {
    __asm__ volatile("" : : "r"(alloca(size)));
    if (!sleep(60)) abort();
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
        for (int way = 0; way < WAYS; way++) {
            least_ns[way] += let_recorder_run(WAIT_MS);
            if (way == IN_LOCK) pthread_mutex_unlock(&mutex);
            if (way == IN_READ) pass(0, there[1]);
            if (way >= IN_SLEEP) pthread_kill(main_thread, SIGUSR1);
        }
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

static void wake(int signal) {
    (void)signal;
}

#define TIMED(way, call) (most_ns[way] -= now_ns(), (call), most_ns[way] += now_ns())

__attribute__((noipa)) void wait_in_turn(void) {
    static const char *const names[WAYS] = {"in_lock", "in_read", "in_sleep", "in_alloca"};
    void (*volatile through_pointer)(void) = in_sleep;
    main_thread = pthread_self();
    signal(SIGUSR1, wake);
    pthread_barrier_init(&barrier, NULL, 2);
    start(hold_up);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&barrier);
        TIMED(IN_LOCK, in_lock());
        TIMED(IN_READ, in_read());
        TIMED(IN_SLEEP, (litter(50), through_pointer()));
        TIMED(IN_ALLOCA, (litter(50), in_alloca(400)));
        pthread_barrier_wait(&barrier);
    }
    for (int way = 0; way < WAYS; way++) printf("%s %ld %ld\n", names[way], least_ns[way], most_ns[way]);
}

static void *compete(void *unused) {
    away_ns -= now_ns() - (long)(cpu_milliseconds() * 1e6);
    spin(150);
    away_ns += now_ns() - (long)(cpu_milliseconds() * 1e6);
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
        long joined = now_ns();
        pthread_join(rival, NULL);
        printf("compete %ld %ld\n", away_ns, now_ns() - joined);
    }
    if (!strcmp(how, "idle")) {
        for (int i = 1; i <= IDLE_THREADS; i++) {
            start(stay_idle);
            /* The smallest ring holds the records of a few hundred starts. */
            if (i % 100 == 0) let_recorder_run(5);
        }
        let_recorder_run(WAIT_MS);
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
