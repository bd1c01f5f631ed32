// Prints F: the nanoseconds that two reads of the cycle counter take, which no timed span can beat.
#include "timing.h"
#include <stdio.h>
#include <x86intrin.h>

enum { PAIRS = 5000000 };

static volatile unsigned long long begin, end;

int main(void) {
    double start = now_ns();
    for (int i = 0; i < PAIRS; i++) {
        begin = __rdtsc();
        end = __rdtsc();
    }
    printf("%f\n", (now_ns() - start) / PAIRS);
}
