/* Estimates threads' time off the CPU from /proc. The kernel sums each thread's time on a CPU and in the
 * queue for one, and the rest was spent blocked. So the totals are right, but a wait's start and end are only
 * as exact as the polls are frequent. */
#ifndef TL_RECORDER_SOURCES_TIMERS_WAITS_H
#define TL_RECORDER_SOURCES_TIMERS_WAITS_H

#include "recorder/sources/perf/sleeper_copy.h"
#include "recorder/sources/polled/descendants.h"
#include "recorder/sources/timers/sample_writer.h"
#include "recorder/system/steal.h"

struct tl_waits {
    struct tl_sample_writer *sample_writer;
    struct tl_contention_log *contention_log; /* the caller may set it */
    struct tl_descendants descendants;
    tl_task_ids ended; /* processes that stay known for one more poll, for their last samples */
    size_t effort;     /* of this poll, in files read */
    uint64_t polled_ns, due_ns, resolution_ns;
    double paused_ns, squared_pauses;
    struct tl_steal steal;
    uint8_t stack[TL_MAX_STACK_COPY];
};

/* `waits` must stay at its address until tl_waits_end. */
void tl_waits_begin(struct tl_waits *waits, struct tl_sample_writer *sample_writer,
                    const struct tl_recording_options *options);
/* Does nothing unless a poll is due. The more files a poll reads, the longer the pause after it. */
void tl_waits_poll(struct tl_waits *waits);
/* Writes the waits that have not ended. */
void tl_waits_end(struct tl_waits *waits);

#endif
