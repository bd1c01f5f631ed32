// A timer handler unwinds from whatever instruction it interrupts and must always reach _start.
// build:
// exit: 0
// calls: on_sample 2000
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static void *outermost;
static volatile sig_atomic_t samples, complete;

static void *outermost_frame(void) {
    void *frames[64];
    return frames[backtrace(frames, 64) - 1];
}

__attribute__((noipa)) void on_sample(void) {
    complete = complete + (outermost_frame() == outermost);
    samples = samples + 1;
}

static void on_timer(int signo) {
    (void)signo;
    if (samples < 2000) on_sample();
}

__attribute__((noipa)) unsigned long inner(unsigned long x) {
    return x * 1000003 + 7;
}
__attribute__((noipa)) unsigned long outer(unsigned long x) {
    return inner(x) ^ (x >> 9);
}

int main(void) {
    outermost = outermost_frame();
    struct sigaction action = {.sa_handler = on_timer};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (unsigned long x = 1; samples < 2000;) x = outer(x);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%d\n", complete);
}
