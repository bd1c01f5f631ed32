// Keeps a thread in each place where attaching or leaving could hurt. It says "ready", and "ok" for each line
// that it reads once every busy thread has got further. It aborts at the first sign of harm.
// build: -D_GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <unistd.h>

#define HOOKED __attribute__((noipa))
#define CHECK(condition)                                                                                     \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "line %d: %s, errno %d\n", __LINE__, #condition, errno), abort()))

static int never[2];
static sigset_t alarms;
static const char *library;

HOOKED long my_leaf(long x) {
    return x * 3 + 1;
}

HOOKED long my_tail(long x) {
    return my_leaf(x + 1);
}

static long (*volatile pointer)(long) = my_leaf;

HOOKED long my_indirect(long x) {
    return pointer(x + 2);
}

HOOKED double my_float(double x) {
    return x * 0.5 + 1;
}

HOOKED long my_work(long x) {
    return my_tail(x) + my_indirect(x) + (long)my_float(2.0 * (double)(x & 255));
}

static void compute(void) {
    errno = 77;
    for (long x = 0; x < 200; x++) CHECK(my_work(x) == 7 * x + 12);
    CHECK(errno == 77);
}

static void allocate(void) {
    char *volatile blocks[16];
    for (int i = 0; i < 16; i++) blocks[i] = memset(malloc(24u << i / 2), i, 24);
    for (int i = 0; i < 16; i++) {
        CHECK(blocks[i][23] == i);
        free(blocks[i]);
    }
}

static void load(void) {
    void *handle = library ? dlopen(library, RTLD_NOW) : NULL;
    if (!library) return;
    CHECK(handle);
    double (*root)(double) = (double (*)(double))dlsym(handle, "cbrt");
    CHECK(root(8) == 2 && dlclose(handle) == 0);
}

static void *compute_once(void *unused) {
    compute();
    return unused;
}

/* Each gets the stack of the one before. */
static void start_thread(void) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, compute_once, NULL) && !pthread_join(thread, NULL));
}

static void on_alarm(int signal) {
    for (long x = 0; x < 50; x++) CHECK(my_leaf(x + signal) == 3 * (x + signal) + 1);
}

static void take_signals(void) {
    sigset_t before;
    pthread_sigmask(SIG_UNBLOCK, &alarms, &before);
    CHECK(sigismember(&before, SIGALRM) && !sigismember(&before, SIGUSR2));
    compute();
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
}

HOOKED void my_leap(jmp_buf place) {
    longjmp(place, 1);
}

static void leap(void) {
    jmp_buf place;
    if (!setjmp(place)) my_leap(place);
}

static void doze(void) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    CHECK(usleep(3000) == 0);
    clock_gettime(CLOCK_MONOTONIC, &end);
    CHECK((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec >= 3000000);
}

static struct busy {
    void (*step)(void);
    atomic_ulong steps;
} busy[] = {{compute, 0},      {allocate, 0}, {load, 0}, {start_thread, 0},
            {take_signals, 0}, {leap, 0},     {doze, 0}};

static long rest_us = 300;

static void *keep_busy(void *context) {
    for (struct busy *self = context;; self->steps++) {
        self->step();
        if (rest_us) usleep(rest_us);
    }
}

/* None of these ever returns. */
HOOKED void *my_wait(void *way) {
    struct epoll_event event;
    sem_t semaphore;
    sigset_t set;
    char byte;
    sem_init(&semaphore, 0, 0);
    sigemptyset(&set);
    sigaddset(&set, SIGWINCH);
    switch ((long)way) {
    case 0: CHECK(read(never[0], &byte, 1) == 2); break;
    case 1: CHECK(poll(&(struct pollfd){never[0], POLLIN, 0}, 1, 1000000) == 2); break;
    case 2: CHECK(sleep(100000) == 200000); break;
    case 3: CHECK(sem_wait(&semaphore) == 2); break;
    case 4: CHECK(sigsuspend(&alarms) == 2); break;
    case 5: CHECK(sigwaitinfo(&set, NULL) == 2); break;
    default: CHECK(epoll_wait(epoll_create1(0), &event, 1, -1) == 2);
    }
    return NULL;
}

int main(int argc, char **argv) {
    enum { BUSY = sizeof busy / sizeof *busy };
    /* The kernel makes the last two fail if their tracer dies between stopping and mending them. */
    long ways = getenv("ONLY_RESTARTING") ? 5 : 7;
    if (getenv("NO_REST")) rest_us = 0;
    library = argc > 1 ? argv[1] : NULL;
    CHECK(!pipe(never));
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    pthread_t thread;
    for (long way = 0; way < ways; way++) CHECK(!pthread_create(&thread, NULL, my_wait, (void *)way));
    for (int i = 0; i < BUSY; i++) CHECK(!pthread_create(&thread, NULL, keep_busy, &busy[i]));
    char line[16];
    for (const char *word = "ready";; word = "ok") {
        for (int i = 0; i < BUSY; i++)
            for (unsigned long steps = busy[i].steps; busy[i].steps < steps + 2;) CHECK(usleep(500) == 0);
        puts(word);
        fflush(stdout);
        if (!fgets(line, sizeof line, stdin)) break;
    }
    CHECK(feof(stdin));
    _exit(0);
}
