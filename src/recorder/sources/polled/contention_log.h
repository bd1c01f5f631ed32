/* Decides which runs of other processes go into the capture. A run is held back until a recorded thread turns
 * out to have wanted its CPU at about that time, so the capture names no process that had nothing to do with
 * the program. Any thread may call it. Its lock is taken last, and CPUs are counted from 1. */
#ifndef TL_RECORDER_SOURCES_POLLED_CONTENTION_LOG_H
#define TL_RECORDER_SOURCES_POLLED_CONTENTION_LOG_H

#include "recorder/sources/source.h"

/* A process that is not recorded used `used_ns` of one CPU between two times. */
struct tl_outside_run {
    uint64_t start_ns, end_ns, used_ns;
    uint32_t pid, cpu;
    char name[32];
};

/* Sets the context's `contention_log`, so it starts before the sources that use it. It leaves that NULL if no
 * source would tell which CPUs the program wants, or if samples cover every process. */
extern const struct tl_source tl_contention_log_source;

/* Runs must come in the order of their ends. */
void tl_contention_log_offer(struct tl_contention_log *log, const struct tl_outside_run *run);
/* A recorded thread waited for the CPU until `until_ns`, and at least from `since_ns`. Accepts a NULL log,
 * and a CPU of 0. */
void tl_contention_log_note_wait(struct tl_contention_log *log, uint32_t cpu, uint64_t since_ns,
                                 uint64_t until_ns);
/* Writes the runs that have turned out to matter, and forgets old ones. Call it without the sink's lock. */
void tl_contention_log_settle(struct tl_contention_log *log);

/* The `share` of a contention event. */
uint32_t tl_contention_share(uint64_t used_ns, uint64_t length_ns);

#endif
