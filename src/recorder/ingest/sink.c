#include "recorder/ingest/sink.h"

#include "core/base/array.h"
#include "core/base/intern.h"
#include "core/base/text.h"
#include "recorder/system/thread_name.h"

#include <pthread.h>
#include <string.h>

struct tl_sink {
    /* A thread that waits for `lock` holds `gate`, so a busy holder cannot take `lock` again first. Lock
     * order: after the polled counters' lock, and before those of the hook log, the perf intake and the
     * symbolizer. */
    pthread_mutex_t gate, lock;
    struct tl_catalog_writer catalog;
    struct tl_thread_table thread_table;
    struct tl_ingest_listeners listeners;
    enum tl_clock clock;
    struct tl_clock_point start, latest;
    double ticks_per_ns;
    struct tl_progress_record progress[TL_SOURCE_KINDS];
    unsigned sources; /* a bit for each source that is in use */
    struct tl_intern warned;
    TL_ARRAY(char *) warnings;
};

struct tl_sink *tl_sink_new(struct tl_writer *writer, enum tl_clock clock, struct tl_clock_point start) {
    struct tl_sink *sink = TL_NEW(struct tl_sink);
    *sink = (struct tl_sink){.catalog.writer = writer,
                             .thread_table.writer = writer,
                             .clock = clock,
                             .start = start,
                             .latest = start};
    pthread_mutex_init(&sink->gate, NULL);
    pthread_mutex_init(&sink->lock, NULL);
    return sink;
}

void tl_sink_free(struct tl_sink *sink) {
    TL_EACH (text, &sink->warnings) tl_free(*text);
    TL_RELEASE(&sink->warnings);
    tl_intern_release(&sink->warned);
    tl_thread_table_release(&sink->thread_table);
    tl_free(sink);
}

struct tl_catalog_writer *tl_sink_lock(struct tl_sink *sink) {
    pthread_mutex_lock(&sink->gate);
    pthread_mutex_lock(&sink->lock);
    pthread_mutex_unlock(&sink->gate);
    return &sink->catalog;
}

void tl_sink_unlock(struct tl_sink *sink) {
    pthread_mutex_unlock(&sink->lock);
}

struct tl_thread_table *tl_sink_thread_table(struct tl_sink *sink) {
    return &sink->thread_table;
}

struct tl_ingest_listeners *tl_sink_listeners(struct tl_sink *sink) {
    return &sink->listeners;
}

/* Counts back from a recent point, as the kernel keeps adjusting the rate of its clock. */
uint64_t tl_sink_ticks(struct tl_sink *sink, uint64_t ns) {
    if (ns <= sink->start.monotonic_ns) return 0;
    if (ns > sink->latest.monotonic_ns) {
        sink->latest = tl_clock_calibrate(sink->clock);
        sink->ticks_per_ns = (double)(sink->latest.ticks - sink->start.ticks) /
                             (double)TL_MAX(sink->latest.monotonic_ns - sink->start.monotonic_ns, 1);
    }
    uint64_t now = sink->latest.ticks - sink->start.ticks;
    uint64_t ago_ns = sink->latest.monotonic_ns - TL_MIN(ns, sink->latest.monotonic_ns);
    return now - TL_MIN(now, (uint64_t)((double)ago_ns * sink->ticks_per_ns));
}

static struct tl_thread_table_entry *find_process(struct tl_sink *sink, uint32_t pid, uint64_t time) {
    struct tl_thread_table *thread_table = &sink->thread_table;
    tl_thread_table_catch_up(thread_table, time);
    struct tl_thread_table_entry *process = tl_thread_table_process(thread_table, pid, time);
    if (process) return process;
    char name[TL_NAME_SIZE];
    tl_read_thread_name(pid, pid, name);
    return tl_thread_table_add_process(thread_table, pid, 0, time, name);
}

uint32_t tl_sink_process(struct tl_sink *sink, uint32_t pid, uint64_t ns) {
    return tl_thread_table_id(&sink->thread_table, find_process(sink, pid, tl_sink_ticks(sink, ns)));
}

struct tl_thread_table_entry *tl_sink_thread_entry(struct tl_sink *sink, uint32_t pid, uint32_t tid,
                                                   uint64_t ns) {
    uint64_t time = tl_sink_ticks(sink, ns);
    struct tl_thread_table_entry *process = find_process(sink, pid, time);
    struct tl_thread_table_entry *thread = tl_thread_table_thread(process, tid, time);
    if (thread) return thread;
    char name[TL_NAME_SIZE];
    return tl_thread_table_add_thread(process, tid, time,
                                      tl_read_thread_name(pid, tid, name) ? name : process->name);
}

uint32_t tl_sink_thread(struct tl_sink *sink, uint32_t pid, uint32_t tid, uint64_t ns) {
    return tl_thread_table_id(&sink->thread_table, tl_sink_thread_entry(sink, pid, tid, ns));
}

void tl_sink_progress(struct tl_sink *sink, struct tl_progress_record progress) {
    sink->sources |= 1U << progress.source;
    sink->progress[progress.source] = progress;
    tl_write_progress(sink->catalog.writer, progress);
}

uint64_t tl_sink_progress_of(const struct tl_sink *sink, enum tl_source_kind source) {
    return sink->progress[source].until;
}

void tl_sink_complete(struct tl_sink *sink) {
    for (enum tl_source_kind source = 0; source < TL_SOURCE_KINDS; source++)
        if (sink->sources & 1U << source)
            tl_sink_progress(
                sink, (struct tl_progress_record){source, UINT64_MAX, sink->progress[source].resolution_ns});
}

void tl_sink_gap(struct tl_sink *sink, enum tl_source_kind source, uint64_t since_ns, uint64_t until_ns) {
    tl_write_gap(sink->catalog.writer, (struct tl_gap_record){source, tl_sink_ticks(sink, since_ns),
                                                              tl_sink_ticks(sink, until_ns)});
}

void tl_sink_warn(struct tl_sink *sink, const char *text) {
    struct tl_key key = tl_text_key(text);
    if (tl_intern_get(&sink->warned, key)) return;
    tl_intern_set(&sink->warned, key, 1);
    TL_PUSH(&sink->warnings, tl_strdup(text));
    tl_write_warning(sink->catalog.writer, text);
}

void tl_sink_tell_warnings(const struct tl_sink *sink, void (*tell)(const char *text)) {
    TL_EACH (text, &sink->warnings) tell(*text);
}
