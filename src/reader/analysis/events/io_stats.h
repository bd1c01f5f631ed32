/* Reads, writes and syncs, by path. */
#ifndef TL_READER_ANALYSIS_EVENTS_IO_STATS_H
#define TL_READER_ANALYSIS_EVENTS_IO_STATS_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

/* Times are ticks. Operations that failed count as operations too. */
struct tl_io_figures {
    char *path; /* empty if it is not known */
    uint64_t reads, writes, syncs, errors;
    uint64_t unfinished; /* calls that never returned, which no other figure includes */
    uint64_t read_bytes, written_bytes;
    uint64_t time;
    uint64_t slowest, slowest_start;
    uint32_t slowest_thread;
    uint32_t slowest_operation; /* enum tl_io_operation */
    uint32_t last_error;
};

/* Further paths share one row. */
enum { TL_MAX_IO_PATHS = 1 << 18 };

struct tl_io_bytes {
    uint64_t read, written;
};

struct tl_io_stats {
    struct tl_io_figures all;               /* the sum over all paths */
    TL_ARRAY(struct tl_io_figures) paths;   /* most time first */
    TL_ARRAY(struct tl_io_bytes) processes; /* by id */
};

/* Sums the operations that start in the selection. */
struct tl_io_stats tl_io_stats_of(const struct tl_capture *capture, const struct tl_selection *selection);
void tl_io_stats_release(struct tl_io_stats *stats);

#endif
