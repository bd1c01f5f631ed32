#include "guest/profiler/readings.h"

#include "core/protocol/meters.h"
#include "guest/profiler/user_code.h"

#include <linux/perf_event.h>

int tl_busy_cycles_open(void) {
    static const struct perf_event_attr cycles = {.type = PERF_TYPE_HARDWARE,
                                                  .size = sizeof cycles,
                                                  .config = PERF_COUNT_HW_CPU_CYCLES,
                                                  .exclude_kernel = 1,
                                                  .exclude_hv = 1};
    return (int)TL_SYSCALL(perf_event_open, (long)&cycles, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static uint64_t read_busy_cycles(struct tl_thread *thread) {
    uint64_t cycles = 0;
    if (!thread->cycles_fd) {
        int fd = tl_busy_cycles_open();
        if (fd < 0) return 0;
        thread->cycles_fd = fd + 1;
    }
    TL_SYSCALL(read, thread->cycles_fd - 1, (long)&cycles, sizeof cycles);
    return cycles;
}

static uint64_t read_wall_clock(const tickline_meter *meter) {
    struct timespec now = {0};
    if (!meter->read_clock) return tl_meter_clock(CLOCK_MONOTONIC);
    meter->read_clock(CLOCK_MONOTONIC, &now);
    return tl_ns_of(now);
}

static uint64_t read_calls(const struct tl_call_profile *profile, const struct tl_thread *thread) {
    size_t slot = (size_t)(profile - tl_profiles);
    return thread->shards[slot].generation == profile->generation ? thread->shards[slot].shard->count : 0;
}

struct reading {
    const tickline_meter *meter;
    uint64_t value;
};

static void read_own(void *context, const void *vectors) {
    (void)vectors;
    struct reading *reading = context;
    reading->value = reading->meter->read(reading->meter->data);
}

uint64_t tl_meter_read_other(const tickline_meter *meter, struct tl_thread *thread) {
    struct reading reading = {meter, 0};
    switch (meter->kind) {
    case TL_METER_CYCLES: return tl_cycles();
    case TL_METER_WALL: return read_wall_clock(meter);
    case TL_METER_BUSY_CYCLES: return read_busy_cycles(thread);
    case TL_METER_CPU: return tl_meter_clock(CLOCK_THREAD_CPUTIME_ID);
    case TL_METER_USER: return tl_meter_user_time();
    case TL_METER_CALLS: return read_calls(meter->profile, thread);
    case TL_METER_OWN: tl_run_user_code(read_own, &reading); break;
    }
    return reading.value;
}
