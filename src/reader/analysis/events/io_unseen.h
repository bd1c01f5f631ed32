/* Compares the IO in a capture with the kernel's own count, which the recorder polls for each process. */
#ifndef TL_READER_ANALYSIS_EVENTS_IO_UNSEEN_H
#define TL_READER_ANALYSIS_EVENTS_IO_UNSEEN_H

#include "reader/analysis/events/io_stats.h"

/* A lower bound on the bytes that the kernel counted and the capture missed. Each is 0 if that is not known,
 * or is no more than the loader and the start and end of a recording explain. `stats` must cover the whole
 * capture. */
struct tl_io_bytes tl_io_unseen(const struct tl_capture *capture, const struct tl_io_stats *stats);

#endif
