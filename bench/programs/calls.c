// Calls a small function as often as its argument says. Prints the nanoseconds a call took, then the peak
// resident kilobytes of this process and of its parent.
#include "peak.h"
#include "timing.h"

static volatile unsigned long sink;

__attribute__((noinline)) unsigned long work(unsigned long x) {
    __asm__ volatile("");
    return x * 1000003 + 7;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long calls = strtol(argv[1], NULL, 10);
    double start = now_ns();
    for (long i = 0; i < calls; i++) sink = work(i);
    double each = (now_ns() - start) / (double)calls;
    printf("%f %ld %ld\n", each, peak_kilobytes(getpid()), peak_kilobytes(getppid()));
}
