// Prints the nanoseconds that a call of a small function takes, hooked as the argument says; or, for
// "floor", those of two reads of the cycle counter.
#include "timing.h"

#include <stdio.h>
#include <string.h>
#include <tickline/profiler.h>

enum { CALLS = 1000000, BATCH = 5000 };

static volatile unsigned long sink;

__attribute__((noinline)) unsigned long work(unsigned long x) {
    __asm__ volatile("");
    return x * 1000003 + 7;
}

static void inspect(const tickline_invocation *call, char *out, size_t size, void *data) {
    (void)size;
    (void)data;
    out[0] = (char)('0' + tickline_invocation_argument(call, 0) % 8);
}

static uint64_t read_counter(void *data) {
    (void)data;
    return __builtin_ia32_rdtsc();
}

static double fastest_batch(bool floor) {
    double least = 1e9;
    for (int batch = 0; batch < CALLS / BATCH; batch++) {
        double start = now_ns();
        if (floor)
            for (long i = 0; i < BATCH; i++) sink = __builtin_ia32_rdtsc(), sink = __builtin_ia32_rdtsc();
        else
            for (long i = 0; i < BATCH; i++) sink = work(i);
        double each = (now_ns() - start) / BATCH;
        if (each < least) least = each;
    }
    return least;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    tickline_profiler *profiler = tickline_profiler_new();
    tickline_meter *meter =
        strstr(argv[1], "own") ? tickline_meter_new(read_counter, NULL) : tickline_meter_new_cycles();
    bool hooked = strstr(argv[1], "meter");
    if (hooked)
        tickline_profiler_instrument_with_inspector(profiler, work, meter,
                                                    strstr(argv[1], "inspector") ? inspect : NULL, NULL);
    printf("%f\n", fastest_batch(strcmp(argv[1], "floor") == 0));
    return tickline_profiler_call_count(profiler, 0, work) != (hooked ? CALLS : 0);
}
