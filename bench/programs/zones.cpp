// `zones COUNT THREADS [keep]` runs empty zones on each thread: Tracy's with -DTRACY_ENABLE, and with -DFLOOR
// just two reads of the cycle counter. Prints the wall and the CPU nanoseconds of a zone in the slowest
// thread's best round, then the peak resident kilobytes of this process and of its parent.
#include "peak.h"
#include "timing.h"
#include <algorithm>
#include <cmath>
#include <thread>
#include <vector>

#if defined(TRACY_ENABLE)
#include <tracy/Tracy.hpp>
#define ZONE() ZoneScopedN("zone")
#elif defined(FLOOR)
#include <x86intrin.h>
#define ZONE() [[maybe_unused]] volatile unsigned long long begin = __rdtsc(), end = __rdtsc()
#else
#include <tickline/tickline.h>
#define ZONE() TL_ZONE("zone")
#endif

static double cpu_ns() {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

// Each round laps a ring four times, so it includes calling the recorder and any wait for it.
static void loop(long count, double *wall, double *cpu) {
    const long round = 500000;
    *wall = *cpu = INFINITY;
    for (; count > 0; count -= round) {
        double wall_start = now_ns(), cpu_start = cpu_ns();
        for (long i = 0; i < round; i++) {
            ZONE();
            __asm__ volatile("" ::: "memory");
        }
        *cpu = std::min(*cpu, (cpu_ns() - cpu_start) / round);
        *wall = std::min(*wall, (now_ns() - wall_start) / round);
    }
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
#ifdef TL_ZONE
    tickline_set_enabled(argc > 3);
#endif
    std::vector<double> wall(strtoul(argv[2], nullptr, 10)), cpu(wall.size());
    std::vector<std::thread> threads;
    for (size_t i = 0; i < wall.size(); i++)
        threads.emplace_back(loop, strtol(argv[1], nullptr, 10), &wall[i], &cpu[i]);
    for (std::thread &thread : threads) thread.join();
    printf("%f %f %ld %ld\n", *std::max_element(wall.begin(), wall.end()),
           *std::max_element(cpu.begin(), cpu.end()), peak_kilobytes(getpid()), peak_kilobytes(getppid()));
}
