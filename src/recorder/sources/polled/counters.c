#include "recorder/sources/polled/counters.h"

#include "core/base/text.h"
#include "recorder/sources/polled/descendants.h"
#include "recorder/sources/polled/outsiders.h"
#include "recorder/sources/polled/quotas.h"
#include "recorder/sources/polled/readings.h"
#include "recorder/system/poller.h"
#include "recorder/system/thread_name.h"

#include <unistd.h>

enum { SYSTEM_POLL_NS = 100000000 };

/* The counters of one process, or of the system. */
struct series {
    uint32_t process;
    uint32_t ids[TL_POLLED_KINDS]; /* 0 until the first reading */
    int64_t values[TL_POLLED_KINDS];
    bool
        is_older; /* the process is older than the recording, so its totals count from their first readings */
    struct tl_polled_readings first;
    struct tl_process_reader reader;
    struct tl_process_readings latest;
};

struct counters {
    struct tl_sink *sink;
    const struct tl_arena_view *view;
    /* Guards `descendants`, `last_seen_ns` and `quotas`. Lock order: before the sink's and the lineage's. */
    pthread_mutex_t lock;
    struct tl_descendants descendants;
    struct tl_map last_seen_ns; /* by pid, of the processes that have gone */
    struct tl_quotas quotas;
    /* May be NULL. It reads the pids of `descendants` without the lock, as only the poller changes them. */
    struct tl_outsiders *outsiders;
    struct tl_system_reader system_reader;
    struct series system;
    uint64_t system_due_ns;
    struct tl_poller poller;
};

static void define(struct tl_writer *writer, const struct series *series, enum tl_polled kind,
                   bool is_short) {
    const struct tl_polled_name *name = tl_polled_name(kind);
    char *description = tl_format("%s%s", name->description, is_short ? TL_POLLED_CUT_SHORT : "");
    tl_write_counter(writer, &(struct tl_counter_record){.id = series->ids[kind],
                                                         .process = series->process,
                                                         .type = TL_COUNTER_INTEGER,
                                                         .category = name->category,
                                                         .name = name->name,
                                                         .description = description});
    tl_free(description);
}

/* `pid` is 0 for the system. The figures go on through an exec, so the counters move to the new program. */
static void write_changes(struct tl_sink *sink, struct series *series, uint32_t pid,
                          const struct tl_polled_readings *readings) {
    uint64_t now = tl_monotonic_ns();
    struct tl_catalog_writer *catalog = tl_sink_lock(sink);
    uint32_t before = series->process;
    if (pid) series->process = tl_sink_process(sink, pid, now);
    struct tl_event event = {
        .kind = TL_EVENT_COUNTER, .process = series->process, .time = tl_sink_ticks(sink, now)};
    for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++) {
        bool is_new = readings->known[kind] && !series->ids[kind];
        if (is_new) series->ids[kind] = ++catalog->last_counter;
        if (is_new || (series->ids[kind] && series->process != before))
            define(catalog->writer, series, kind, false);
        if (!readings->known[kind] || (!is_new && readings->values[kind] == series->values[kind])) continue;
        series->values[kind] = readings->values[kind];
        event.counter = (struct tl_counter_event){series->ids[kind], {.integer = readings->values[kind]}};
        tl_write_event(catalog->writer, &event);
    }
    tl_sink_unlock(sink);
}

static uint64_t start_ns_of(const struct tl_descendant *process) {
    uint64_t booted_ns = 0, now = tl_monotonic_ns();
    tl_system_clock_read(CLOCK_BOOTTIME, &booted_ns);
    uint64_t start_ns = (uint64_t)process->start_time * (TL_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
    return now - TL_MIN(now, booted_ns - TL_MIN(start_ns, booted_ns));
}

/* Without perf events, nothing else tells the thread table that a new process has taken a pid. */
static void tell_from_last_holder(struct counters *counters, const struct tl_descendant *process) {
    uint64_t last_seen_ns = tl_map_get(&counters->last_seen_ns, process->pid);
    if (!last_seen_ns) return;
    struct tl_task task = {.pid = process->pid, .tid = process->pid};
    char name[TL_NAME_SIZE];
    tl_proc_read_task(&task);
    tl_read_thread_name(task.pid, task.tid, name);
    struct tl_sink *sink = counters->sink;
    tl_sink_lock(sink);
    struct tl_thread_table *thread_table = tl_sink_thread_table(sink);
    uint64_t now = tl_sink_ticks(sink, tl_monotonic_ns()), last_seen = tl_sink_ticks(sink, last_seen_ns);
    tl_thread_table_catch_up(thread_table, now);
    const struct tl_thread_table_entry *entry = tl_thread_table_process(thread_table, task.pid, now);
    if (entry && entry->start <= last_seen)
        tl_thread_table_add_process(thread_table, task.pid, task.parent_pid,
                                    TL_MAX(last_seen + 1, tl_sink_ticks(sink, start_ns_of(process))), name);
    tl_sink_unlock(sink);
}

/* Our share of the faults is an estimate, which must not make a total fall. */
static struct tl_polled_readings since_start(struct series *series, struct tl_polled_readings readings) {
    for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++) {
        if (!readings.known[kind] || !tl_polled_name(kind)->is_total) continue;
        if (series->is_older && !series->first.known[kind])
            series->first.values[kind] = readings.values[kind];
        series->first.known[kind] = true;
        readings.values[kind] =
            TL_MAX(readings.values[kind] - series->first.values[kind], series->values[kind]);
    }
    return readings;
}

static void visit(void *context, struct tl_descendant *process, bool has_run) {
    struct counters *counters = context;
    struct series *series = process->state;
    if (!has_run && !(series && (series->latest.is_put_off || series->latest.is_ending))) return;
    if (!series) {
        series = process->state = TL_NEW(struct series);
        tell_from_last_holder(counters, process);
    }
    series->latest = tl_read_process(&series->reader, counters->view, process->pid, process->cpu_ns);
    bool has_begun = !series->is_older || series->ids[TL_POLLED_RESIDENT];
    if (series->latest.peak && has_begun)
        write_changes(counters->sink, series, process->pid,
                      &(struct tl_polled_readings){.known[TL_POLLED_RESIDENT] = true,
                                                   .values[TL_POLLED_RESIDENT] = series->latest.peak});
    struct tl_polled_readings readings = since_start(series, series->latest.now);
    write_changes(counters->sink, series, process->pid, &readings);
    tl_quotas_see(&counters->quotas, process->pid, process->cpu_ns);
}

/* For the first poll after an attach, whose processes are all older than the recording. */
static void visit_first(void *context, struct tl_descendant *process, bool has_run) {
    struct series *series = process->state = TL_NEW(struct series);
    series->is_older = true;
    visit(context, process, has_run);
}

static void leave(void *context, struct tl_descendant *process) {
    struct counters *counters = context;
    struct series *series = process->state;
    if (!series) return;
    tl_quotas_leave(&counters->quotas, process->pid);
    tl_map_set(&counters->last_seen_ns, process->pid, TL_MAX(process->seen_ns, 1));
    bool has_vanished = process->is_gone && !series->latest.has_ended;
    struct tl_writer *writer = tl_sink_lock(counters->sink)->writer;
    for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++)
        if (series->ids[kind] && (has_vanished || series->latest.is_short[kind]))
            define(writer, series, kind, true);
    tl_sink_unlock(counters->sink);
    tl_process_reader_release(&series->reader);
    tl_free(series);
}

static void poll_system(struct counters *counters) {
    struct tl_polled_readings readings = tl_read_system(&counters->system_reader);
    write_changes(counters->sink, &counters->system, 0, &readings);
    counters->system_due_ns = tl_monotonic_ns() + SYSTEM_POLL_NS;
}

static void note_progress(struct tl_sink *sink, uint64_t ns) {
    tl_sink_lock(sink);
    tl_sink_progress(sink, (struct tl_progress_record){TL_SOURCE_COUNTERS, .until = tl_sink_ticks(sink, ns)});
    tl_sink_unlock(sink);
}

static size_t poll_all(void *state) {
    struct counters *counters = state;
    uint64_t began_ns = tl_monotonic_ns();
    pthread_mutex_lock(&counters->lock);
    size_t busy = tl_descendants_poll(&counters->descendants);
    uint64_t cpu_ns = counters->descendants.cpu_ns;
    tl_quotas_poll(&counters->quotas);
    pthread_mutex_unlock(&counters->lock);
    if (counters->outsiders) tl_outsiders_poll(counters->outsiders, cpu_ns);
    if (tl_monotonic_ns() >= counters->system_due_ns) poll_system(counters);
    note_progress(counters->sink, began_ns);
    return busy;
}

/* The program is still a copy of us, so its memory says nothing yet. */
static void read_before_exec(struct counters *counters) {
    if (!counters->descendants.processes.count) return;
    struct tl_descendant *program = counters->descendants.processes.items;
    struct series *series = program->state = TL_NEW(struct series);
    struct tl_polled_readings readings = tl_read_process(&series->reader, NULL, program->pid, 0).now;
    readings.known[TL_POLLED_RESIDENT] = false;
    write_changes(counters->sink, series, program->pid, &readings);
}

static void read_running_processes(struct counters *counters) {
    counters->descendants.visitor.visit = visit_first;
    tl_descendants_poll(&counters->descendants);
    counters->descendants.visitor.visit = visit;
}

static void *start(struct tl_source_context *context) {
    struct counters *counters = TL_NEW(struct counters);
    counters->sink = context->sink;
    counters->quotas.sink = context->sink;
    counters->view = context->options->view;
    note_progress(counters->sink, 0);
    pthread_mutex_init(&counters->lock, NULL);
    tl_descendants_begin(&counters->descendants, context->options->pid, context->options->lineage,
                         (struct tl_descendant_visitor){visit, leave, counters});
    if (context->options->is_running)
        read_running_processes(counters);
    else
        read_before_exec(counters);
    poll_system(counters);
    counters->outsiders = tl_outsiders_new(context->contention_log, &counters->descendants.known);
    counters->poller = (struct tl_poller){.poll = poll_all, .context = counters};
    return counters;
}

static void step(void *state) {
    tl_poller_ensure_started(&((struct counters *)state)->poller);
}

static void before_reaping(void *state, uint32_t pid) {
    struct counters *counters = state;
    pthread_mutex_lock(&counters->lock);
    tl_descendants_part_with(&counters->descendants, pid);
    pthread_mutex_unlock(&counters->lock);
}

static void stop(void *state) {
    struct counters *counters = state;
    tl_poller_stop(&counters->poller);
    if (counters->outsiders) {
        tl_outsiders_poll(counters->outsiders, counters->descendants.cpu_ns);
        tl_outsiders_free(counters->outsiders);
    }
    tl_descendants_end(&counters->descendants);
    tl_quotas_poll(&counters->quotas);
    tl_quotas_release(&counters->quotas);
    poll_system(counters);
    tl_map_release(&counters->last_seen_ns);
    tl_free(counters);
}

const struct tl_source tl_counters_source = {
    .start = start, .step = step, .stop = stop, .before_reaping = before_reaping};
