/* Reads meters. Safe in a probe. */
#ifndef TL_GUEST_PROFILER_READINGS_H
#define TL_GUEST_PROFILER_READINGS_H

#include "core/base/clock.h"
#include "core/base/compiler.h"
#include "guest/profiler/threads.h"

#include <time.h>

enum tl_meter_kind {
    TL_METER_CYCLES,
    TL_METER_WALL,
    TL_METER_BUSY_CYCLES,
    TL_METER_CPU,
    TL_METER_USER,
    TL_METER_CALLS,
    TL_METER_OWN,
};

struct tickline_meter {
    enum tl_meter_kind kind;
    const char *unit;
    uint64_t (*read)(void *data);
    void *data;
    int (*read_clock)(clockid_t clock, struct timespec *now); /* the vDSO's, or NULL */
    struct tl_owner *counted;
    const struct tl_call_profile *profile; /* of that */
};

/* Returns a descriptor, or a negative errno. */
int tl_busy_cycles_open(void);
uint64_t tl_meter_read_other(const tickline_meter *meter, struct tl_thread *thread);

static inline uint64_t tl_meter_read(const tickline_meter *meter, struct tl_thread *thread) {
    return TL_LIKELY(meter->kind == TL_METER_CYCLES) ? tl_cycles() : tl_meter_read_other(meter, thread);
}

#endif
