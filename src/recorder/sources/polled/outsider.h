/* Follows one process that is not recorded. Anyone may read its CPU clock, which costs one system call. Its
 * name and CPUs are read from /proc only when that clock has grown. */
#ifndef TL_RECORDER_SOURCES_POLLED_OUTSIDER_H
#define TL_RECORDER_SOURCES_POLLED_OUTSIDER_H

#include "recorder/sources/polled/contention_log.h"
#include "recorder/system/proc.h"

#include <time.h>

/* Set `pid`, `clock`, and the time at which the clock stood at `cpu_ns`. Zero the rest. */
struct tl_outsider {
    uint32_t pid;
    clockid_t clock;
    uint64_t cpu_ns, read_ns;
    TL_ARRAY(struct tl_outside_thread) threads; /* those that ran last come first; empty if it has just one */
    uint64_t list_at_ns;
    uint64_t busy_ns; /* when a reading last found that it had run */
};

/* A process counts as warm for this long after it has run. */
enum { TL_WARM_NS = 500000000 };
enum { TL_CLOCK_EFFORT_NS = 1000, TL_FILE_EFFORT_NS = 20000 };

/* What all readings of one poll share. */
struct tl_outsider_poll {
    struct tl_contention_log *log;
    const struct tl_map *recorded; /* the pids of the program's processes */
    uint32_t own_pid;
    uint64_t last_ns;  /* of the poll before */
    uint64_t quiet_ns; /* of the last poll at which every runnable thread was accounted for */
    int64_t effort_ns; /* grows by about the CPU time that each reading takes */
    /* Going through the threads of a large process is counted apart, so that it cannot blind the other
     * readings. */
    int64_t crowd_effort_ns;
    bool may_read_crowds;
};

/* Offers the log what the process has run since the last reading, if that is worth telling. Returns that CPU
 * time or 0, or a negative number if the process is gone. */
int64_t tl_outsider_read(struct tl_outsider *process, struct tl_outsider_poll *poll);
void tl_outsider_release(struct tl_outsider *process);

#endif
