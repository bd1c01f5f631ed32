#include <time.h>

static inline double cpu_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Uses that much of the CPU, however busy the machine is, nearly all of it in the caller. */
static inline __attribute__((always_inline)) void spin(double milliseconds) {
    for (double end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        for (int i = 0; i < 200000; i++) __asm__ volatile("");
}
