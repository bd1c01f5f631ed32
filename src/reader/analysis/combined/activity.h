/* The allocations, collector pauses and IO within any stretch of a thread's time. Times are ticks. */
#ifndef TL_READER_ANALYSIS_COMBINED_ACTIVITY_H
#define TL_READER_ANALYSIS_COMBINED_ACTIVITY_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"

/* An allocation or an IO operation counts whole, for its thread, at its start. A pause stops every thread of
 * its process, and counts as far as it overlaps. */
struct tl_activity {
    uint64_t allocations, allocated_bytes;
    uint64_t gc_time;
    uint64_t io_operations, read_bytes, written_bytes, io_time;
};

enum { TL_ACTIVITY_HEAP = 1, TL_ACTIVITY_GC = 2, TL_ACTIVITY_IO = 4 };
/* The events that a window holds at once, in some 30 MB. */
enum { TL_ACTIVITY_WINDOW_SIZE = 1 << 19 };

/* The TL_ACTIVITY_ bits that the capture has events for. Reads nothing. */
unsigned tl_activity_kinds(const struct tl_capture *capture);
void tl_activity_add(struct tl_activity *sum, const struct tl_activity *more);
void tl_activity_subtract(struct tl_activity *sum, const struct tl_activity *part);

/* The thread's activity from `start` to just before `end`. For many calls, use a window. */
struct tl_activity tl_activity_within(const struct tl_capture *capture, uint32_t thread, uint64_t start,
                                      uint64_t end);

/* A window answers many queries: it holds one part of the selection's range in memory after another. */
struct tl_activity_window;

/* Borrows the capture, and the selection's threads. A part has `size` events, or more if they share a tick.
 */
struct tl_activity_window *tl_activity_window_new(const struct tl_capture *capture,
                                                  const struct tl_selection *selection, size_t size);
/* Moves to the next part and sets the range of `part` to it. False at the end. */
bool tl_activity_window_next(struct tl_activity_window *window, struct tl_selection *part);
/* The thread's activity in as much of `start` to `end` as lies in the window's current part. */
struct tl_activity tl_activity_window_sum(const struct tl_activity_window *window, uint32_t thread,
                                          uint64_t start, uint64_t end);
void tl_activity_window_free(struct tl_activity_window *window);

#endif
