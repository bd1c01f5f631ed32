/* The clock that events are stamped with. Its unit is the tick. */
#ifndef TL_CORE_BASE_CLOCK_H
#define TL_CORE_BASE_CLOCK_H

#include "core/base/cpu.h"

#include <stdbool.h>
#include <sys/types.h>

enum { TL_NS_PER_MS = 1000000, TL_NS_PER_S = 1000000000 };

enum tl_clock {
    TL_CLOCK_MONOTONIC, /* a tick is a nanosecond of CLOCK_MONOTONIC */
    TL_CLOCK_CYCLES,    /* the processor's constant-rate counter */
};

/* One instant on both clocks. */
struct tl_clock_point {
    uint64_t ticks, monotonic_ns;
};

/* False, leaving `ns` alone, if there is no such clock, as when its process is gone. */
bool tl_system_clock_read(clockid_t id, uint64_t *ns);
uint64_t tl_monotonic_ns(void);

/* The cycle counter if it agrees across cores. TICKLINE_CLOCK=monotonic in the environment overrules that. */
enum tl_clock tl_clock_choose(void);

static inline uint64_t tl_clock_read(enum tl_clock clock) {
    return clock == TL_CLOCK_CYCLES ? tl_cycles() : tl_monotonic_ns();
}

struct tl_clock_point tl_clock_calibrate(enum tl_clock clock);

#endif
