/* ingest/ is the way into the capture: the sink, which every thread of the recorder writes through, and the
 * collector, which the main thread uses to drain the program's rings. The sink is the capture's writer and
 * thread table behind one lock. Times are CLOCK_MONOTONIC's unless they are called ticks. */
#ifndef TL_RECORDER_INGEST_SINK_H
#define TL_RECORDER_INGEST_SINK_H

#include "core/ingest/ingester.h"

struct tl_sink;

struct tl_sink *tl_sink_new(struct tl_writer *writer, enum tl_clock clock, struct tl_clock_point start);
void tl_sink_free(struct tl_sink *sink);

/* Hold the lock briefly, and never while reading a file: the program waits if its rings are not drained. The
 * functions below need it. */
struct tl_catalog_writer *tl_sink_lock(struct tl_sink *sink);
void tl_sink_unlock(struct tl_sink *sink);

struct tl_thread_table *tl_sink_thread_table(struct tl_sink *sink);
struct tl_ingest_listeners *tl_sink_listeners(struct tl_sink *sink);

/* Converts a time to ticks since the start of the capture. */
uint64_t tl_sink_ticks(struct tl_sink *sink, uint64_t ns);

/* The capture's ids, the same for every source. Each writes the record if it is new. */
uint32_t tl_sink_process(struct tl_sink *sink, uint32_t pid, uint64_t ns);
uint32_t tl_sink_thread(struct tl_sink *sink, uint32_t pid, uint32_t tid, uint64_t ns);
/* The thread's entry in the thread table, which may have no id yet. */
struct tl_thread_table_entry *tl_sink_thread_entry(struct tl_sink *sink, uint32_t pid, uint32_t tid,
                                                   uint64_t ns);

/* The source has written each event that ended before that tick. A source calls this first as it starts, so
 * that readers know of it. */
void tl_sink_progress(struct tl_sink *sink, struct tl_progress_record progress);
/* The last tick that was given for the source. */
uint64_t tl_sink_progress_of(const struct tl_sink *sink, enum tl_source_kind source);
/* Records that every source has written all its events. */
void tl_sink_complete(struct tl_sink *sink);
void tl_sink_gap(struct tl_sink *sink, enum tl_source_kind source, uint64_t since_ns, uint64_t until_ns);

/* A warning is shown when the recording ends, and by every report. Each text counts once. */
void tl_sink_warn(struct tl_sink *sink, const char *text);
void tl_sink_tell_warnings(const struct tl_sink *sink, void (*tell)(const char *text));

#endif
