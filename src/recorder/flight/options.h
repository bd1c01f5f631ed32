/* What the user asks of the flight recorder. */
#ifndef TL_RECORDER_FLIGHT_OPTIONS_H
#define TL_RECORDER_FLIGHT_OPTIONS_H

#include <stddef.h>
#include <stdint.h>

enum { TL_MAX_TRIGGERS = 16, TL_DEFAULT_KEEP_NS = 1000000000 };

struct tl_trigger {
    const char *text; /* NAME>T, as it was given */
    size_t name_size;
    uint64_t limit_ns;
};

struct tl_flight_options {
    uint64_t keep_ns; /* 0 to record everything */
    size_t trigger_count;
    struct tl_trigger triggers[TL_MAX_TRIGGERS];
};

#endif
