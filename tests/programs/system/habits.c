// Each argument names something that a program does while it is sampled or polled. It fails if it is
// disturbed.
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))
#define NAMED __attribute__((noipa)) static

static long clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long cpu_us(void) {
    return clock_us(CLOCK_THREAD_CPUTIME_ID);
}

__attribute__((always_inline)) static inline void spin_us(long us) {
    for (long end = cpu_us() + us; cpu_us() < end;)
        for (volatile int i = 0; i < 20000; i++) continue;
}

NAMED void sixty(void) {
    spin_us(300000);
}
NAMED void thirty(void) {
    spin_us(150000);
}
NAMED void ten(void) {
    spin_us(50000);
}
NAMED void work(void) {
    spin_us(100000);
}

static void split(void) {
    for (int i = 0; i < 2; i++) sixty(), thirty(), ten();
}

static void *run(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

static void on_thread(void (*function)(void)) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run, (void *)function) && !pthread_join(thread, NULL));
}

static void masked_work(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    work();
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0);
}

static void blocked_signals(void) {
    on_thread(masked_work);
}

static volatile int own_ticks;
static void count_tick(int signal) {
    own_ticks += signal == SIGPROF;
}

static void own_sigprof(void) {
    signal(SIGPROF, count_tick);
    work();
    CHECK(own_ticks == 0);
    /* The timer goes by this clock of the process, which counts kernel ticks and strays on a busy machine. */
    enum { PROF_CLOCK = -8 };
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    long start = clock_us(PROF_CLOCK), due = 0;
    for (; due < 8; due = (clock_us(PROF_CLOCK) - start) / 10000) work();
    CHECK(labs(own_ticks - due) <= 2);
}

static void reset_signals(void) {
    for (int i = 1; i < NSIG; i++) signal(i, SIG_DFL);
    work();
    for (int i = 1; i < NSIG; i++) syscall(SYS_rt_sigaction, i, (long[4]){0}, NULL, 8);
    work();
}

static void doze(void) {
    for (int i = 0; i < 200; i++) {
        spin_us(200);
        CHECK(poll(NULL, 0, 1) == 0 && usleep(1) == 0);
    }
}

static void sleeps(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, (void *)work);
    doze();
    pthread_join(thread, NULL);
}

static void *change_user(void *unused) {
    CHECK(setuid(getuid()) == 0);
    return unused;
}

static void threaded_setuid(void) {
    pthread_t worker, changer;
    pthread_create(&worker, NULL, run, (void *)work);
    pthread_create(&changer, NULL, change_user, NULL);
    pthread_join(changer, NULL);
    pthread_join(worker, NULL);
}

static void tiny_coroutine(void) {
    static ucontext_t outer, inner;
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, 4096, PROT_NONE);
    cpu_us();
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = pages + 4096, .ss_size = 1536};
    inner.uc_link = &outer;
    makecontext(&inner, work, 0);
    swapcontext(&outer, &inner);
}

static void forked(void) {
    int status = 1;
    if (!fork()) work(), _exit(0);
    CHECK(wait(&status) > 0 && !status);
}

static void nothing(void) {}

static void many_threads(void) {
    for (int i = 0; i < 300; i++) on_thread(nothing);
    char text[4096];
    CHECK(read(open("/proc/self/timers", O_RDONLY), text, sizeof text) < 200);
    on_thread(work);
}

NAMED void nap(void) {
    CHECK(usleep(400000) == 0);
}

static void use_resources(void) {
    enum { SIZE = 40 << 20 };
    char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, SIZE, MADV_NOHUGEPAGE);
    CHECK(read(open("/dev/zero", O_RDONLY), memory, SIZE) == SIZE);
    CHECK(write(open("/dev/null", O_WRONLY), memory, 1234567) == 1234567);
    work();
    nap();
}

int main(int argc, char **argv) {
#define HABIT(name)                                                                                          \
    if (strcmp(argv[i], #name) == 0) name()
    for (int i = 1; i < argc; i++) {
        HABIT(split);
        HABIT(work);
        HABIT(blocked_signals);
        HABIT(own_sigprof);
        HABIT(reset_signals);
        HABIT(sleeps);
        HABIT(threaded_setuid);
        HABIT(tiny_coroutine);
        HABIT(forked);
        HABIT(many_threads);
        HABIT(nap);
        HABIT(use_resources);
    }
}
