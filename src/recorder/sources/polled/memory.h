/* A process's resident memory and page faults, without ours. */
#ifndef TL_RECORDER_SOURCES_POLLED_MEMORY_H
#define TL_RECORDER_SOURCES_POLLED_MEMORY_H

#include "recorder/sources/polled/footprint.h"

/* All zeros is a new one. */
struct tl_memory_reader {
    struct tl_footprint footprint;
    int64_t code_start, stack_start; /* change at an exec */
    int64_t earlier_faults;          /* ours, in earlier images */
    int64_t raw_faults, raw_pages;   /* at the last whole reading */
    int64_t raw_peak, raw_peak_ever; /* of this image, and of all */
};

/* Each is 0 if there is no new figure. */
struct tl_memory_reading {
    int64_t faults, resident;
    int64_t peak;    /* if there was a higher one since the last reading */
    bool is_put_off; /* read again, even if the process does not run */
    bool lacks_peak; /* it has ended, and may have had one */
};

/* `view` is NULL for a process that is still a copy of the recorder. */
struct tl_memory_reading tl_read_memory(struct tl_memory_reader *reader, const struct tl_arena_view *view,
                                        uint32_t pid, const struct tl_proc_stat *stat);
void tl_memory_reader_release(struct tl_memory_reader *reader);

#endif
