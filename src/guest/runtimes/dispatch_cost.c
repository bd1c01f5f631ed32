#include "guest/runtimes/dispatch_cost.h"

#include "core/base/clock.h"
#include "core/ring/cost_counters.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tickline/tickline.h>
#include <time.h>

enum { ROUNDS = 5 };

static _Atomic uint64_t ns_to_a_reading, total_ns;
static _Atomic double evaluation_share;

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * TL_NS_PER_S + (double)now.tv_nsec;
}

double tl_time_trial(void (*run)(void *context), void *context) {
    double sorted[ROUNDS];
    run(context);
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        run(context);
        double ns = now_ns() - start;
        int place = round;
        for (; place && sorted[place - 1] > ns; place--) sorted[place] = sorted[place - 1];
        sorted[place] = ns;
    }
    return sorted[ROUNDS / 2];
}

static void write_readings(uint64_t ns) {
    TL_COUNTER(TL_DISPATCH_COUNTER, ns);
    double share = evaluation_share;
    if (share > 0) TL_COUNTER(TL_LOOP_SHARE_COUNTER, share);
}

static void start_child(void) {
    total_ns = 0;
}

void tl_dispatch_cost_set(double ns, double loop_share) {
    ns_to_a_reading = (uint64_t)(TL_MAX(ns, 0.0) * TL_DISPATCHES_TO_A_READING);
    evaluation_share = loop_share;
    pthread_atfork(NULL, NULL, start_child);
    write_readings(0);
}

void tl_dispatch_cost_add_reading(void) {
    uint64_t ns = ns_to_a_reading;
    if (ns) write_readings(atomic_fetch_add(&total_ns, ns) + ns);
}
