/* The kernel's perf events and their rings. Each CPU has two, so that a flood of samples loses no switch or
 * mapping. */
#ifndef TL_RECORDER_SAMPLES_PERF_H
#define TL_RECORDER_SAMPLES_PERF_H

#include "recorder/samples/happening.h"

#include <poll.h>

struct tl_perf_options {
    uint32_t pid; /* followed from its next exec on, with all that it starts */
    uint64_t period_ns;
    bool whole_system; /* for samples; switches are still the program's */
    bool is_running;   /* then the rings stay empty until its threads get events, as in following.h */
};

struct tl_perf_ring {
    int fd;
    uint16_t cpu;
    unsigned carries;
    struct perf_event_mmap_page *control;
    size_t size;      /* of the data, which follow a page later */
    uint64_t last_ns; /* of the latest record read */
    uint64_t full_at; /* the head, when the ring was last found full */
    uint64_t gap_end_ns;
    struct tl_map voices; /* by tid: the event that is listened to, and above it a rival */
};

struct tl_perf {
    struct tl_perf_options options;
    bool sees_kernel;
    bool has_echoes; /* a thread may have several events for one ring */
    TL_ARRAY(struct tl_perf_ring) rings;
    TL_ARRAY(struct pollfd) polled;
    uint64_t unwrapped[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

/* 0, or a negative errno. */
int tl_perf_open(struct tl_perf *perf, const struct tl_perf_options *options);
void tl_perf_close(struct tl_perf *perf);
/* False for a ring that takes the whole system's samples. */
bool tl_perf_is_for_threads(const struct tl_perf *perf, const struct tl_perf_ring *ring);
/* An event for a thread and all that it starts, silent until it is connected. Or a negative errno. */
int tl_perf_open_thread(const struct tl_perf *perf, const struct tl_perf_ring *ring, uint32_t tid);
/* From now on it writes to the ring it was opened for, even if the thread itself has ended. */
void tl_perf_connect(int event, const struct tl_perf_ring *ring);
/* Returns early if a ring is filling up. One thread may wait while another reads. */
void tl_perf_wait(struct tl_perf *perf, int milliseconds);
/* Appends what happened before `horizon_ns`, a time that has passed, in no particular order. */
void tl_perf_read(struct tl_perf *perf, uint64_t horizon_ns, tl_happenings *happenings);

#endif
