#include "recorder/polled/counters.h"

#include "recorder/polled/descendants.h"
#include "recorder/polled/readings.h"
#include "recorder/poller.h"

enum { SYSTEM_POLL_NS = 100000000 };

/* The counters of one process, or of the system. */
struct series {
    uint32_t process;
    uint32_t ids[TL_POLLED_KINDS]; /* 0 until the first reading */
    int64_t values[TL_POLLED_KINDS];
    struct tl_polled_readings before; /* what it had used before the recording */
    struct tl_process_files files;
};

struct counters {
    struct tl_sink *sink;
    pthread_mutex_t lock; /* over what follows; taken before the sink's */
    struct tl_descendants descendants;
    struct tl_system_reader system_reader;
    struct series system;
    uint64_t system_due_ns;
    struct tl_poller poller;
};

static void define(struct tl_writer *writer, const struct series *series, enum tl_polled kind) {
    const struct tl_polled_name *name = tl_polled_name(kind);
    tl_write_counter(writer, &(struct tl_counter_record){.id = series->ids[kind],
                                                         .process = series->process,
                                                         .type = TL_COUNTER_INTEGER,
                                                         .category = name->category,
                                                         .name = name->name,
                                                         .description = name->description});
}

/* `pid` is 0 for the system. The figures go on through an exec, so the counters move to the new program. */
static void write_changes(struct tl_sink *sink, struct series *series, uint32_t pid,
                          const struct tl_polled_readings *readings) {
    uint64_t now = tl_monotonic_ns();
    struct tl_capture_ids *ids = tl_sink_lock(sink);
    uint32_t before = series->process;
    if (pid) series->process = tl_sink_process(sink, pid, now);
    struct tl_event event = {
        .kind = TL_EVENT_COUNTER, .process = series->process, .time = tl_sink_ticks(sink, now)};
    for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++) {
        bool is_new = readings->known[kind] && !series->ids[kind];
        if (is_new) series->ids[kind] = ++ids->counters;
        if (is_new || (series->ids[kind] && series->process != before)) define(ids->writer, series, kind);
        if (!readings->known[kind] || (!is_new && readings->values[kind] == series->values[kind])) continue;
        series->values[kind] = readings->values[kind];
        event.counter = (struct tl_counter_event){series->ids[kind], {.integer = readings->values[kind]}};
        tl_write_event(ids->writer, &event);
    }
    tl_sink_unlock(sink);
}

static void visit(void *context, struct tl_descendant *process, bool has_run) {
    const struct counters *counters = context;
    if (!has_run) return;
    if (!process->state) process->state = TL_NEW(struct series);
    struct series *series = process->state;
    struct tl_polled_readings readings = tl_read_process(&series->files, process->pid, process->cpu_ns);
    for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++)
        readings.values[kind] = TL_MAX(readings.values[kind] - series->before.values[kind], 0);
    write_changes(counters->sink, series, process->pid, &readings);
}

/* For the first poll of a running family, which finds them all. */
static void visit_first(void *context, struct tl_descendant *process, bool has_run) {
    struct series *series = process->state = TL_NEW(struct series);
    series->before = tl_read_process(&series->files, process->pid, process->cpu_ns);
    series->before.values[TL_POLLED_RESIDENT] = 0;
    visit(context, process, has_run);
}

static void leave(void *context, struct tl_descendant *process) {
    (void)context;
    struct series *series = process->state;
    if (series) tl_process_files_close(&series->files);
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
    pthread_mutex_unlock(&counters->lock);
    if (tl_monotonic_ns() >= counters->system_due_ns) poll_system(counters);
    note_progress(counters->sink, began_ns);
    return busy;
}

/* The program is still a copy of us, so its memory says nothing yet. */
static void read_before_exec(struct counters *counters) {
    if (!counters->descendants.processes.count) return;
    struct tl_descendant *program = counters->descendants.processes.items;
    struct series *series = program->state = TL_NEW(struct series);
    struct tl_polled_readings readings = tl_read_process(&series->files, program->pid, 0);
    readings.known[TL_POLLED_RESIDENT] = false;
    write_changes(counters->sink, series, program->pid, &readings);
}

static void read_running_family(struct counters *counters) {
    counters->descendants.visitor.visit = visit_first;
    tl_descendants_poll(&counters->descendants);
    counters->descendants.visitor.visit = visit;
}

static void *start(struct tl_source_context *context) {
    struct counters *counters = TL_NEW(struct counters);
    counters->sink = context->sink;
    note_progress(counters->sink, 0);
    pthread_mutex_init(&counters->lock, NULL);
    tl_descendants_begin(&counters->descendants, context->options->pid, context->options->lineage,
                         (struct tl_descendant_visitor){visit, leave, counters});
    if (context->options->is_running)
        read_running_family(counters);
    else
        read_before_exec(counters);
    poll_system(counters);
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
    tl_descendants_end(&counters->descendants);
    poll_system(counters);
    tl_free(counters);
}

const struct tl_source tl_counters_source = {
    .start = start, .step = step, .stop = stop, .before_reaping = before_reaping};
