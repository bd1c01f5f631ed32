/* The built-in meters, read for the calling thread. Safe in a probe: no library, no vector register. */
#ifndef TL_CORE_PROTOCOL_METERS_H
#define TL_CORE_PROTOCOL_METERS_H

#include "core/base/syscall.h"

#include <sys/resource.h>

/* What a meter of allocations counts. */
#define TL_ALLOCATING_FUNCTIONS "malloc", "calloc", "realloc", "posix_memalign", "aligned_alloc", "memalign"

static inline uint64_t tl_ns_of(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline uint64_t tl_meter_clock(clockid_t clock) {
    struct timespec now = {0};
    TL_SYSCALL(clock_gettime, clock, (long)&now);
    return tl_ns_of(now);
}

/* The kernel splits a thread's exact CPU time by where its ticks fell, and brings that time up to date only
 * when the clock is read. */
static inline uint64_t tl_meter_user_time(void) {
    struct rusage usage;
    usage.ru_utime = (struct timeval){0};
    tl_meter_clock(CLOCK_THREAD_CPUTIME_ID);
    TL_SYSCALL(getrusage, RUSAGE_THREAD, (long)&usage);
    return tl_ns_of((struct timespec){usage.ru_utime.tv_sec, usage.ru_utime.tv_usec * 1000});
}

#endif
