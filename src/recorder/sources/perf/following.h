/* Perf events for the threads of a process that is already running. The kernel hands events down only to
 * threads that start later, so each existing thread needs an event of its own for every ring. */
#ifndef TL_RECORDER_SOURCES_PERF_FOLLOWING_H
#define TL_RECORDER_SOURCES_PERF_FOLLOWING_H

#include "recorder/sources/perf/intake.h"
#include "recorder/system/proc.h"

#include <time.h>

struct tl_process_clock {
    uint32_t pid;
    clockid_t id;
    uint64_t start_ns;
};

/* All zeros is an empty one. */
struct tl_following {
    size_t first_ring; /* the rings before this index have their events already */
    tl_tasks tasks;
    TL_ARRAY(int) fds;
    TL_ARRAY(struct tl_process_clock) clocks;
    size_t left_out; /* threads that could not be followed */
    int refusal;     /* the errno for the last thread that was left out */
};

/* Opens the events, which have no ring yet. Returns 0, or a negative errno if no thread can be followed. */
int tl_following_open(struct tl_following *following, struct tl_perf *perf);
/* Connects the events to the rings, and tells `intake` whether each thread is running or blocked. */
void tl_following_start(struct tl_following *following, const struct tl_perf *perf, struct tl_intake *intake);
/* The CPU time that the living processes have used since tl_following_start, by their own clocks. The records
 * should account for all of it. Returns 0 if some threads could not be followed. */
uint64_t tl_following_cpu_ns(const struct tl_following *following);
/* Call it with the sink's lock. */
void tl_following_warn(const struct tl_following *following, struct tl_sink *sink);
void tl_following_close(struct tl_following *following);

#endif
