/* Finds who ran on chosen CPUs around chosen times, from switches, samples and contention events. Times are
 * ticks, and CPUs are counted from 1. */
#ifndef TL_READER_ANALYSIS_WAITS_OCCUPANCY_H
#define TL_READER_ANALYSIS_WAITS_OCCUPANCY_H

#include "core/base/map.h"
#include "core/capture/event_walk.h"
#include "reader/analysis/waits/rivals.h"

struct tl_cpu_run {
    uint64_t start, end;
    uint32_t cpu;
    uint32_t thread; /* 0 for the host of a virtual machine */
};

/* Sorted by CPU and then by time. Those of one CPU are disjoint. */
typedef TL_ARRAY(struct tl_cpu_run) tl_cpu_runs;

struct tl_occupancy {
    tl_cpu_runs exact;   /* from switches */
    tl_cpu_runs sampled; /* the time nearest to each sample of a thread that has no switches */
    /* Contention events: quotas, and whatever ran for a known share of a time. They own their names. */
    TL_ARRAY(struct tl_event) quotas, shares;
};

/* `times` are in order and disjoint, and not empty. `cpus` has the CPUs as its keys. Memory is bounded: past
 * a million runs, the rest are left out. */
struct tl_occupancy tl_occupancy_of(const struct tl_capture *capture, const tl_intervals *times,
                                    const struct tl_map *cpus);
void tl_occupancy_release(struct tl_occupancy *occupancy);

/* Puts runs in the order of a tl_cpu_runs. Where two overlap, the one that ends first keeps its time. */
void tl_cpu_runs_settle(tl_cpu_runs *runs);
/* The index of the first run on `cpu` that ends after `time`, or else of the first run on a later CPU. */
size_t tl_cpu_runs_find(const tl_cpu_runs *runs, uint32_t cpu, uint64_t time);

/* How far off the times of switches may be. It is 0 unless they are estimates. */
uint64_t tl_switch_resolution(const struct tl_capture *capture);
/* Selects all that overlaps the time from the first of `times` to the last, widened by `margin`. */
struct tl_selection tl_select_around(const tl_intervals *times, uint64_t margin);

static inline uint64_t tl_time_before(uint64_t time, uint64_t length) {
    return length < time ? time - length : 0;
}

static inline uint64_t tl_time_after(uint64_t time, uint64_t length) {
    return length < UINT64_MAX - time ? time + length : UINT64_MAX;
}

#endif
