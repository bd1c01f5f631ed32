/* Takes the figures of core/format/tick/polled_counters.h from /proc. */
#ifndef TL_RECORDER_SOURCES_POLLED_READINGS_H
#define TL_RECORDER_SOURCES_POLLED_READINGS_H

#include "core/format/tick/polled_counters.h"
#include "recorder/sources/polled/memory.h"
#include "recorder/sources/polled/own_io.h"

/* All zeros has none. */
struct tl_polled_readings {
    bool known[TL_POLLED_KINDS];
    int64_t values[TL_POLLED_KINDS];
};

/* All zeros is a new one. */
struct tl_process_reader {
    struct tl_proc_file stat;
    struct tl_io_reader io;
    struct tl_memory_reader memory;
};

struct tl_process_readings {
    struct tl_polled_readings now;
    int64_t peak;              /* of resident memory since the last reading, if higher than now; else 0 */
    bool is_put_off;           /* read again, even if the process does not run */
    bool is_ending, has_ended; /* it has lost its memory; and it is a zombie */
    bool is_short[TL_POLLED_KINDS]; /* there may be more than has been read */
};

/* `view` is NULL for a process that is still a copy of the recorder. */
struct tl_process_readings tl_read_process(struct tl_process_reader *reader, const struct tl_arena_view *view,
                                           uint32_t pid, uint64_t cpu_ns);
void tl_process_reader_release(struct tl_process_reader *reader);

/* All zeros is a new one. Totals count from its first reading. */
struct tl_system_reader {
    int64_t busy_ticks, all_ticks;
    struct tl_polled_readings first;
};

struct tl_polled_readings tl_read_system(struct tl_system_reader *reader);

#endif
