#include "recorder/sources/perf/intake.h"

#include "core/base/clock.h"

#include <pthread.h>
#include <stdlib.h>

struct tl_intake {
    pthread_mutex_t lock;
    struct tl_perf *perf;
    tl_perf_records unsorted, sorted;
    tl_perf_records for_thread_table;
    uint64_t read_until_ns;

    /* The sink's lock guards these. */
    struct tl_sink *sink;
    struct tl_thread_table *thread_table;
    uint64_t entered_until; /* in ticks */
    bool program_has_started;
};

static int by_time(const void *left, const void *right) {
    const struct tl_perf_record *a = left;
    const struct tl_perf_record *b = right;
    return a->ns != b->ns ? TL_COMPARE(a->ns, b->ns) : TL_COMPARE(a->order, b->order);
}

/* Reads all rings up to the same moment. A record's cause, such as the fork before a thread's first switch,
 * is then never in a later batch, even if another CPU wrote it. */
static void read_rings(struct tl_intake *intake) {
    tl_perf_records *fresh = &intake->unsorted;
    intake->read_until_ns = tl_monotonic_ns();
    tl_perf_read(intake->perf, intake->read_until_ns, fresh);
    for (size_t i = 0; i < fresh->count; i++) fresh->items[i].order = (uint32_t)i;
    TL_SORT(fresh, by_time);
    TL_EACH (record, fresh) {
        TL_PUSH(&intake->sorted, *record);
        if (record->kind == TL_PERF_FORK || record->kind == TL_PERF_EXEC || record->kind == TL_PERF_NAME)
            TL_PUSH(&intake->for_thread_table, *record);
    }
    fresh->count = 0;
}

static void enter_fork(struct tl_intake *intake, const struct tl_perf_record *fork, uint64_t time) {
    struct tl_thread_table_entry *parent =
        tl_sink_thread_entry(intake->sink, fork->parent.pid, fork->parent.tid, fork->ns);
    struct tl_thread_table_entry *process = parent->process;
    if (fork->pid != fork->parent.pid)
        process = tl_thread_table_add_process(intake->thread_table, fork->pid, fork->parent.pid, time,
                                              process->name);
    /* A name that was chosen through libtickline is not handed down. */
    tl_thread_table_add_thread(process, fork->tid, time,
                               parent->name_source == TL_NAME_CHOSEN ? process->name : parent->name);
}

static void enter_exec(struct tl_intake *intake, const struct tl_perf_record *exec, uint64_t time) {
    struct tl_thread_table *thread_table = intake->thread_table;
    const struct tl_thread_table_entry *before = tl_thread_table_process(thread_table, exec->pid, time);
    struct tl_thread_table_entry *process = tl_thread_table_add_process(
        thread_table, exec->pid, before ? before->parent_pid : 0, time, exec->name);
    tl_thread_table_add_thread(process, exec->tid, time, exec->name);
}

static void enter(struct tl_intake *intake, const struct tl_perf_record *record) {
    uint64_t time = tl_sink_ticks(intake->sink, record->ns);
    if (record->kind == TL_PERF_FORK) {
        enter_fork(intake, record, time);
    } else if (record->kind == TL_PERF_NAME) {
        struct tl_thread_table_entry *thread =
            tl_sink_thread_entry(intake->sink, record->pid, record->tid, record->ns);
        tl_thread_table_rename(intake->thread_table, thread, record->name, TL_NAME_FROM_KERNEL);
    } else if (intake->program_has_started || record->pid != intake->perf->options.pid) {
        enter_exec(intake, record, time);
    } else {
        intake->program_has_started = true; /* it has been in the thread table from the start */
    }
}

static void catch_up(void *context, uint64_t time) {
    struct tl_intake *intake = context;
    if (time < intake->entered_until) return;
    pthread_mutex_lock(&intake->lock);
    if (tl_sink_ticks(intake->sink, intake->read_until_ns) <= time) read_rings(intake);
    uint64_t until_ns = intake->read_until_ns;
    tl_perf_records records = intake->for_thread_table;
    intake->for_thread_table = (tl_perf_records){0};
    pthread_mutex_unlock(&intake->lock);

    intake->entered_until = UINT64_MAX; /* enter() looks threads up, which would call this function again */
    TL_EACH (record, &records) enter(intake, record);
    intake->entered_until = tl_sink_ticks(intake->sink, until_ns);
    TL_RELEASE(&records);
}

struct tl_intake *tl_intake_new(struct tl_perf *perf, struct tl_sink *sink) {
    struct tl_intake *intake = TL_NEW(struct tl_intake);
    *intake = (struct tl_intake){.perf = perf, .sink = sink, .thread_table = tl_sink_thread_table(sink)};
    tl_sink_lock(sink);
    intake->program_has_started = perf->options.is_running;
    pthread_mutex_init(&intake->lock, NULL);
    intake->thread_table->catch_up = catch_up;
    intake->thread_table->context = intake;
    tl_sink_unlock(sink);
    return intake;
}

void tl_intake_free(struct tl_intake *intake) {
    tl_sink_lock(intake->sink);
    catch_up(intake, UINT64_MAX);
    intake->thread_table->catch_up = NULL;
    tl_sink_unlock(intake->sink);
    TL_EACH (record, &intake->sorted) tl_perf_record_release(record);
    TL_RELEASE(&intake->sorted);
    TL_RELEASE(&intake->unsorted);
    tl_free(intake);
}

uint64_t tl_intake_take(struct tl_intake *intake, tl_perf_records *records) {
    pthread_mutex_lock(&intake->lock);
    read_rings(intake);
    tl_perf_records spare = *records;
    spare.count = 0;
    *records = intake->sorted;
    intake->sorted = spare;
    uint64_t until_ns = intake->read_until_ns;
    pthread_mutex_unlock(&intake->lock);
    return until_ns;
}

void tl_intake_add(struct tl_intake *intake, struct tl_perf_record record) {
    pthread_mutex_lock(&intake->lock);
    record.ns = tl_monotonic_ns();
    TL_PUSH(&intake->unsorted, record);
    pthread_mutex_unlock(&intake->lock);
}

void tl_intake_observe(struct tl_intake *intake, bool (*look)(void *context, struct tl_perf_record *record),
                       void *context) {
    pthread_mutex_lock(&intake->lock);
    struct tl_perf_record record = {.ns = tl_monotonic_ns()};
    if (look(context, &record)) TL_PUSH(&intake->unsorted, record);
    pthread_mutex_unlock(&intake->lock);
}

void tl_intake_lock(struct tl_intake *intake) {
    pthread_mutex_lock(&intake->lock);
}

void tl_intake_unlock(struct tl_intake *intake) {
    pthread_mutex_unlock(&intake->lock);
}
