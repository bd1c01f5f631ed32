/* Takes the figures of format/tick/polled_counters.h from /proc. */
#ifndef TL_RECORDER_POLLED_READINGS_H
#define TL_RECORDER_POLLED_READINGS_H

#include "format/tick/polled_counters.h"
#include "recorder/proc.h"

/* All zeros has none. */
struct tl_polled_readings {
    bool known[TL_POLLED_KINDS];
    int64_t values[TL_POLLED_KINDS];
};

struct tl_process_files {
    struct tl_proc_file stat, io, main_thread_io;
    bool has_had_threads;
};

struct tl_polled_readings tl_read_process(struct tl_process_files *files, uint32_t pid, uint64_t cpu_ns);
void tl_process_files_close(struct tl_process_files *files);

/* All zeros is a new one. Totals count from its first reading. */
struct tl_system_reader {
    int64_t busy_ticks, all_ticks;
    struct tl_polled_readings first;
};

struct tl_polled_readings tl_read_system(struct tl_system_reader *reader);

#endif
