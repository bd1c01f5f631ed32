// Reads the clock by tail calls, while a signal handler checks that backtraces reach the loop. With an
// argument, three threads do so for ever.
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

static void *volatile expected;
static volatile int lost;

__attribute__((noipa)) time_t to_time(time_t *out) {
    return time(out);
}

__attribute__((noipa)) int to_gettimeofday(struct timeval *out) {
    return gettimeofday(out, NULL);
}

static void check(int signal) {
    (void)signal;
    void *frames[64];
    int count = backtrace(frames, 64), found = !expected;
    while (count--) found |= frames[count] == expected;
    lost += !found;
}

__attribute__((noipa)) static void *loop(void *for_ever) {
    expected = __builtin_return_address(0);
    struct timeval *now = mmap(NULL, sizeof *now, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < 500000 || for_ever; i++) {
        time_t seconds = 0;
        *now = (struct timeval){0};
        // An attached recorder drops what it cannot keep up with, which leaves calls unfinished. A page fault
        // in the vDSO makes the calls fewer, and still keeps the threads there.
        if (for_ever) madvise(now, sizeof *now, MADV_DONTNEED);
        if (to_time(&seconds) != seconds || to_gettimeofday(now) || now->tv_sec < seconds) abort();
    }
    expected = NULL;
    return NULL;
}

int main(int count, char **arguments) {
    pthread_t thread;
    if (count > 1) {
        for (int i = 0; i < 2; i++) pthread_create(&thread, NULL, loop, arguments);
        puts("ready");
        fflush(stdout);
        loop(arguments);
    }
    // Loads the unwinder.
    check(0);
    signal(SIGALRM, check);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    loop(NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%d backtraces were cut\n", lost);
}
