/* The names of the counters that the recorder polls. docs/counters.md describes them. */
#ifndef TL_CORE_FORMAT_TICK_POLLED_COUNTERS_H
#define TL_CORE_FORMAT_TICK_POLLED_COUNTERS_H

#include <stdbool.h>

enum tl_polled {
    TL_POLLED_CPU,
    TL_POLLED_RESIDENT,
    TL_POLLED_MINOR_FAULTS,
    TL_POLLED_MAJOR_FAULTS,
    TL_POLLED_READ,
    TL_POLLED_WRITTEN,
    TL_POLLED_DISK_READ,
    TL_POLLED_DISK_WRITTEN,
    TL_POLLED_SYSTEM_CPU, /* from here on, of the whole system */
    TL_POLLED_SYSTEM_MEMORY,
    TL_POLLED_SYSTEM_DISK_READ,
    TL_POLLED_SYSTEM_DISK_WRITTEN,
    TL_POLLED_SYSTEM_RECEIVED,
    TL_POLLED_SYSTEM_SENT,
    TL_POLLED_KINDS
};

/* Ends the description of a counter whose last readings could not be taken. */
#define TL_POLLED_CUT_SHORT "; the last readings are missing"

struct tl_polled_name {
    const char *category, *name, *description;
    bool is_total; /* it counts up from 0 */
};

static inline const struct tl_polled_name *tl_polled_name(enum tl_polled kind) {
    static const struct tl_polled_name names[TL_POLLED_KINDS] = {
        {"process", "cpu_ns", "CPU time so far", true},
        {"process", "resident_bytes", "resident memory", false},
        {"process", "minor_faults", "page faults so far that needed no disk", true},
        {"process", "major_faults", "page faults so far that waited for a disk", true},
        {"process", "read_bytes", "read so far by system calls", true},
        {"process", "written_bytes", "written so far by system calls", true},
        {"process", "disk_read_bytes", "read so far from disks", true},
        {"process", "disk_written_bytes", "written so far for disks", true},
        {"system", "cpu_percent", "busy share of all CPUs since the last reading", false},
        {"system", "used_memory_bytes", "memory that is not available", false},
        {"system", "disk_read_bytes", "read so far from disks", true},
        {"system", "disk_written_bytes", "written so far to disks", true},
        {"system", "received_bytes", "received so far, except over loopback", true},
        {"system", "sent_bytes", "sent so far, except over loopback", true},
    };
    return &names[kind];
}

#endif
