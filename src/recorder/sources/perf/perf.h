/* The kernel's perf events and their rings. Each CPU has two, so that a flood of samples loses no switch or
 * mapping. */
#ifndef TL_RECORDER_SOURCES_PERF_PERF_H
#define TL_RECORDER_SOURCES_PERF_PERF_H

#include "recorder/sources/perf/cpus.h"
#include "recorder/sources/perf/perf_record.h"

#include <poll.h>

struct tl_perf_options {
    uint32_t pid; /* followed from its next exec on, with all that it starts */
    uint64_t period_ns;
    bool whole_system; /* for samples; switches are still the program's */
    bool is_running;
};

struct tl_perf_ring {
    int fd;
    uint16_t cpu;
    unsigned carries;
    bool finds_running; /* it was opened after the program began, and stays empty until following.h connects
                           it */
    struct perf_event_mmap_page *control;
    size_t size;      /* of the data, which follow a page later */
    uint64_t last_ns; /* of the latest record read */
    uint64_t full_at; /* the head, when the ring was last found full */
    uint64_t gap_end_ns;
    struct tl_map voices; /* by tid: the event that is listened to, and above it a rival */
};

struct tl_perf {
    struct tl_perf_options options;
    int refusal; /* an errno if it has no rings, where ENOBUFS means that they cannot be mapped */
    struct tl_cpus cpus;
    size_t ring_size; /* of each CPU's samples */
    bool sees_kernel;
    bool has_echoes; /* a thread may have several events for one ring */
    TL_ARRAY(struct tl_perf_ring) rings;
    TL_ARRAY(struct pollfd) polled;
    uint64_t unwrapped[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

/* Opens rings for the CPUs that are online, as large as this user may lock. Check `refusal`. */
struct tl_perf *tl_perf_open(const struct tl_perf_options *options);
/* Accepts NULL. */
void tl_perf_close(struct tl_perf *perf);
/* False for NULL. */
static inline bool tl_perf_is_refused(const struct tl_perf *perf) {
    return perf && perf->refusal;
}
/* Gives up its rings. */
void tl_perf_refuse(struct tl_perf *perf, int refusal);
/* Appends rings for those that have none. Returns 0, or a negative errno. */
int tl_perf_add_cpus(struct tl_perf *perf, const struct tl_cpus *cpus);
/* For the user: what the refusal is, and how to lift it. Free with tl_free. */
char *tl_perf_obstacle(const struct tl_perf *perf);
char *tl_perf_remedy(const struct tl_perf *perf);
/* The memory that its rings take, or if they cannot be mapped, the least that they would. */
size_t tl_perf_locked_bytes(const struct tl_perf *perf);
/* Whether its rings are smaller than the kernel's default allows, and so hold less of each stack. */
bool tl_perf_is_cramped(const struct tl_perf *perf);

/* False for a ring that takes the whole system's samples. */
bool tl_perf_is_for_threads(const struct tl_perf *perf, const struct tl_perf_ring *ring);
/* An event for a thread and all that it starts, silent until it is connected. Or a negative errno. */
int tl_perf_open_thread(const struct tl_perf *perf, const struct tl_perf_ring *ring, uint32_t tid);
/* From now on it writes to the ring it was opened for, even if the thread itself has ended. */
void tl_perf_connect(int event, const struct tl_perf_ring *ring);
/* Returns early if a ring is filling up. One thread may wait while another reads. */
void tl_perf_wait(struct tl_perf *perf, int milliseconds);
/* Appends what happened before `horizon_ns`, a time that has passed, in no particular order. */
void tl_perf_read(struct tl_perf *perf, uint64_t horizon_ns, tl_perf_records *perf_records);

#endif
