/* sources/ holds all that feeds a recording besides the program's rings: samples, waits, counters,
 * allocations and Sysprof's marks. The main thread starts and stops each source, and most run threads of
 * their own. recording.c lists them. */
#ifndef TL_RECORDER_SOURCES_SOURCE_H
#define TL_RECORDER_SOURCES_SOURCE_H

#include "core/base/error.h"
#include "recorder/ingest/options.h"
#include "recorder/ingest/sink.h"

/* Outlives the sources, which all share it. */
struct tl_source_context {
    const struct tl_recording_options *options;
    struct tl_sink *sink;
    struct tl_contention_log *contention_log; /* may be NULL */
    /* A source that cannot start says why here, and then the program is not run. */
    struct tl_error error;
};

/* All are called on the main thread, without the sink's lock. */
struct tl_source {
    /* The program is held before its exec, unless it `is_running`. Returns the source's state, or NULL if it
     * has nothing to do. */
    void *(*start)(struct tl_source_context *context);
    /* Is called at least every 50 ms, and often far more. It must be quick. May be NULL. */
    void (*step)(void *state);
    /* Writes what is left, and frees the state. */
    void (*stop)(void *state);
    /* A child of ours has ended, and is about to vanish from /proc. May be NULL. */
    void (*before_reaping)(void *state, uint32_t pid);
    /* A flight recorder is to save what led up to that tick. The sink's lock is held. May be NULL. */
    void (*before_saving)(void *state, uint64_t time);
};

#endif
