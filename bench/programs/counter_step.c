// Prints the ticks by which the cycle counter advances at once: 1 on most CPUs, some tens on others.
#include <stdio.h>
#include <x86intrin.h>

enum { READS = 100000, LARGEST_STEP = 64 };

int main(void) {
    static unsigned long long gaps[READS];
    for (int i = 0; i < READS; i++) {
        unsigned long long before = __rdtsc();
        for (volatile int spin = 0; spin < 20 + i % 97; spin++) continue;
        gaps[i] = __rdtsc() - before;
    }
    // The largest step of which nearly every gap is a multiple, give or take the tick that rounding adds.
    int step = LARGEST_STEP;
    for (; step > 3; step--) {
        int fitting = 0;
        for (int i = 0; i < READS; i++) fitting += (gaps[i] + 1) % step <= 2;
        if (fitting > READS * 0.95) break;
    }
    printf("%d\n", step > 3 ? step : 1);
}
