/* The recorder's end of core/ring/timer_samples.h. One thread at a time. */
#ifndef TL_RECORDER_SOURCES_TIMERS_TIMERS_H
#define TL_RECORDER_SOURCES_TIMERS_TIMERS_H

#include "core/ring/arena.h"
#include "core/ring/timer_samples.h"
#include "recorder/sources/timers/sample_writer.h"

struct tl_timers {
    const struct tl_arena_view *view;
    struct tl_timer_samples *samples; /* NULL unless it is open */
    struct tl_map images;             /* by pid: the `image` of its last sample, which an exec changes */
    struct tl_map looked_ns;          /* by pid: when its mappings were last read */
    uint64_t swept_ns;
};

/* Returns why CPU timers would harm the program, or NULL if they are safe. */
const char *tl_timers_obstacle(void);
/* Makes agents that start from now on take samples. */
void tl_timers_open(struct tl_timers *timers, const struct tl_arena_view *view, uint64_t period_ns);
void tl_timers_take_samples(struct tl_timers *timers, struct tl_sample_writer *sample_writer);
/* Warns of lost samples and of threads without a timer. */
void tl_timers_close(struct tl_timers *timers, struct tl_sink *sink);

#endif
