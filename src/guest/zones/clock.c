#include "guest/zones/start.h"

enum { FIRST_MEASURE_NS = 2000000, FINAL_MEASURE_NS = 200000000, RATE_SHIFT = 32 };

uint64_t tickline_now(void) {
    const struct tl_library *library = tl_library();
    /* The agent knows whether the program has had the cycle counter switched off. */
    const struct tl_ring_calls *agent = library ? library->agent : NULL;
    if (agent) return agent->now();
    return library ? tl_clock_read(library->clock) : 0;
}

static uint64_t ns_in_tick(void) {
    struct tl_library *library = tl_library();
    if (!library || library->clock == TL_CLOCK_MONOTONIC) return 1ULL << RATE_SHIFT;
    if (library->ns_in_tick) return library->ns_in_tick;
    struct tl_clock_point now;
    do now = tl_clock_calibrate(library->clock);
    while (now.monotonic_ns - library->start.monotonic_ns < FIRST_MEASURE_NS);
    uint64_t ns = now.monotonic_ns - library->start.monotonic_ns;
    uint64_t rate =
        (uint64_t)((double)ns / (double)(now.ticks - library->start.ticks) * (double)(1ULL << RATE_SHIFT));
    if (ns >= FINAL_MEASURE_NS) library->ns_in_tick = rate;
    return rate;
}

uint64_t tickline_ticks_to_ns(uint64_t ticks) {
    return (uint64_t)(__extension__(unsigned __int128) ticks * ns_in_tick() >> RATE_SHIFT);
}

uint64_t tickline_ns_to_ticks(uint64_t ns) {
    return (uint64_t)((__extension__(unsigned __int128) ns << RATE_SHIFT) / ns_in_tick());
}
