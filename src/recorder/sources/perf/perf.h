/* The kernel's perf events and their rings. Each CPU has two, so that a flood of samples loses no switch or
 * mapping. */
#ifndef TL_RECORDER_SOURCES_PERF_PERF_H
#define TL_RECORDER_SOURCES_PERF_PERF_H

#include "recorder/sources/perf/cpus.h"
#include "recorder/sources/perf/perf_ring.h"

#include <poll.h>

struct tl_perf_options {
    uint32_t pid; /* the program, which is followed with all that it starts */
    uint64_t period_ns;
    bool whole_system; /* samples cover every process, but switches only the program */
    bool is_running;   /* if not, the events start at the program's next exec */
};

struct tl_perf {
    struct tl_perf_options options;
    int refusal; /* the errno that left it without rings, or 0; ENOBUFS if they cannot be mapped */
    struct tl_cpus cpus;
    size_t ring_size; /* of each CPU's ring of samples */
    bool sees_kernel;
    bool has_duplicates; /* a thread may have several events for one ring */
    TL_ARRAY(struct tl_perf_ring) rings;
    TL_ARRAY(struct pollfd) polled;
};

/* Opens rings for the CPUs that are online, as large as this user may lock. Check `refusal`. */
struct tl_perf *tl_perf_open(const struct tl_perf_options *options);
/* Accepts NULL. */
void tl_perf_close(struct tl_perf *perf);
/* False for NULL. */
static inline bool tl_perf_is_refused(const struct tl_perf *perf) {
    return perf && perf->refusal;
}
/* Closes the rings, and keeps the errno as the reason. */
void tl_perf_refuse(struct tl_perf *perf, int refusal);
/* Adds rings for those of `cpus` that have none. Returns 0, or a negative errno. */
int tl_perf_add_cpus(struct tl_perf *perf, const struct tl_cpus *cpus);
/* These tell the user why perf events are refused, and how to allow them. Free with tl_free. */
char *tl_perf_obstacle(const struct tl_perf *perf);
char *tl_perf_remedy(const struct tl_perf *perf);
/* The memory that its rings take, or if they cannot be mapped, the least that they would. */
size_t tl_perf_locked_bytes(const struct tl_perf *perf);
/* Whether its rings are smaller than the kernel's default allows, and so hold less of each stack. */
bool tl_perf_is_cramped(const struct tl_perf *perf);

/* False for a ring that takes the whole system's samples. */
bool tl_perf_is_for_threads(const struct tl_perf *perf, const struct tl_perf_ring *ring);
/* Opens an event for a thread and all that it starts, which writes nothing until it is connected. Returns its
 * descriptor, or a negative errno. */
int tl_perf_open_thread(const struct tl_perf *perf, const struct tl_perf_ring *ring, uint32_t tid);
/* Makes the event and its inherited copies write to the ring, even if its own thread has ended. */
void tl_perf_connect(int event, const struct tl_perf_ring *ring);
/* Returns early if a ring is filling up. One thread may wait while another reads. */
void tl_perf_wait(struct tl_perf *perf, int milliseconds);
/* Appends the records from before `horizon_ns`, which must have passed. They are not sorted. */
void tl_perf_read(struct tl_perf *perf, uint64_t horizon_ns, tl_perf_records *records);

#endif
