// A 20 kHz timer interrupts a call-heavy loop with a handler that makes calls of its own.
// build:
// exit: 0
// calls: outer 500000
// calls: inner 500000
// calls: counted_tick 1000
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks;
static volatile unsigned long noise;

__attribute__((noipa)) void counted_tick(void) {
    ticks = ticks + 1;
}
__attribute__((noipa)) void uncounted_tick(void) {
    noise = noise * 3 + 1;
}

__attribute__((noipa)) void on_timer(int signo) {
    (void)signo;
    if (ticks < 1000) counted_tick();
    uncounted_tick();
}

__attribute__((noipa)) unsigned long inner(unsigned long x) {
    return x * 1000003 + 7;
}
__attribute__((noipa)) unsigned long outer(unsigned long x) {
    return inner(x) ^ (x >> 9);
}

int main(void) {
    struct sigaction action = {.sa_handler = on_timer, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    unsigned long sum = 1;
    for (int i = 0; i < 500000; i++) sum = outer(sum);
    while (ticks < 1000) continue;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%lu\n", sum);
}
