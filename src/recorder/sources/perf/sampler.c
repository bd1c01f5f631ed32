/* The kernel's rings are small, so the reader thread must never wait for long. The unwinder thread may take
 * long over a file, or wait for the sink, and meanwhile the records collect in a backlog between the two. */
#include "recorder/sources/perf/sampler.h"

#include "core/base/clock.h"
#include "core/base/scheduling.h"
#include "core/base/syscall.h"
#include "core/base/text.h"
#include "recorder/sources/perf/census.h"
#include "recorder/sources/perf/following.h"
#include "recorder/sources/perf/hotplug.h"
#include "recorder/sources/perf/sleepers.h"
#include "recorder/sources/perf/timeline.h"
#include "recorder/system/lineage.h"
#include "recorder/system/sandbox.h"
#include "recorder/system/thread_name.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum {
    READ_INTERVAL_MS = 4,
    UNWIND_INTERVAL_NS = 25000000,
    CENSUS_AFTER_NS = 250000000,
    MAX_BACKLOG_BYTES = 256 << 20, /* past it, stacks are dropped */
};

struct sampler {
    struct tl_sink *sink;
    struct tl_lineage *lineage;
    struct tl_perf *perf;
    struct tl_following following;
    struct tl_hotplug hotplug;
    struct tl_census census;
    uint64_t census_due_ns;
    struct tl_intake *intake;
    struct tl_sleepers sleepers;
    struct tl_stacks *stacks;
    struct tl_timeline *timeline;
    pthread_t reader, unwinder;
    _Atomic bool stopping;

    pthread_mutex_t lock; /* guards the fields below; no other lock is held with it */
    pthread_cond_t has_work;
    tl_perf_records backlog;
    size_t backlog_bytes;
    uint64_t woken_ns;
    uint64_t read_until_ns; /* the backlog has every record from before this time */
    uint64_t end_ns;        /* 0 until the reader has finished */
};

static void hand_over(struct sampler *sampler, const tl_perf_records *records, uint64_t now_ns,
                      bool is_last) {
    pthread_mutex_lock(&sampler->lock);
    bool wakes = is_last || now_ns - sampler->woken_ns >= UNWIND_INTERVAL_NS;
    TL_EACH (record, records) {
        if (record->kind == TL_PERF_MAP)
            wakes = true; /* the mapped file is best opened while the process lives */
        else if (record->kind <= TL_PERF_SLEEPER && sampler->backlog_bytes > MAX_BACKLOG_BYTES)
            tl_perf_record_release(record);
        sampler->backlog_bytes += tl_perf_record_weight(record);
        TL_PUSH(&sampler->backlog, *record);
    }
    sampler->read_until_ns = now_ns;
    if (is_last) sampler->end_ns = now_ns;
    if (wakes) sampler->woken_ns = now_ns;
    pthread_mutex_unlock(&sampler->lock);
    if (wakes) pthread_cond_signal(&sampler->has_work);
}

static void note_processes(struct tl_lineage *lineage, const tl_perf_records *records, uint64_t now_ns) {
    TL_EACH (record, records) {
        if (record->tid != record->pid) continue;
        if (record->kind == TL_PERF_FORK) tl_lineage_note_fork(lineage, record->parent.pid, record->pid);
        if (record->kind == TL_PERF_EXIT) tl_lineage_remove(lineage, record->pid);
    }
    tl_lineage_note_progress(lineage, now_ns);
}

static void *read_rings(void *context) {
    struct sampler *sampler = context;
    tl_perf_records records = {0};
    /* The largest ring holds 34 samples, and on a busy machine the wait for a CPU can be longer than that. */
    if (!tl_sandbox_kills(TL_FOR_SCHEDULING)) tl_hurry();
    for (;;) {
        tl_perf_wait(sampler->perf, READ_INTERVAL_MS);
        bool is_last = atomic_load(&sampler->stopping);
        uint64_t now_ns = tl_intake_take(sampler->intake, &records);
        TL_EACH (record, &records) tl_sleepers_follow(&sampler->sleepers, record);
        note_processes(sampler->lineage, &records, now_ns);
        if (sampler->perf->options.is_running) tl_census_note(&sampler->census, &records);
        hand_over(sampler, &records, now_ns, is_last);
        if (is_last) break;
        tl_sleepers_visit(&sampler->sleepers, now_ns, sampler->intake);
        tl_hotplug_watch(&sampler->hotplug, sampler->perf, sampler->intake);
    }
    TL_RELEASE(&records);
    return NULL;
}

/* Swaps an empty array for the backlog. Returns whether more may come. */
static bool take_backlog(struct sampler *sampler, tl_perf_records *records, uint64_t *until_ns) {
    pthread_mutex_lock(&sampler->lock);
    if (!sampler->end_ns && !sampler->backlog.count) pthread_cond_wait(&sampler->has_work, &sampler->lock);
    tl_perf_records spare = *records;
    *records = sampler->backlog;
    sampler->backlog = spare;
    sampler->backlog_bytes = 0;
    *until_ns = sampler->read_until_ns;
    bool goes_on = !sampler->end_ns;
    pthread_mutex_unlock(&sampler->lock);
    return goes_on;
}

static void *unwind(void *context) {
    struct sampler *sampler = context;
    tl_perf_records records = {0};
    for (bool goes_on = true; goes_on; records.count = 0) {
        uint64_t until_ns = 0;
        goes_on = take_backlog(sampler, &records, &until_ns);
        TL_EACH (record, &records) {
            tl_timeline_take(sampler->timeline, record);
            tl_perf_record_release(record);
        }
        tl_timeline_flush(sampler->timeline, until_ns);
    }
    TL_RELEASE(&records);
    return NULL;
}

static void free_sampler(struct sampler *sampler) {
    tl_following_close(&sampler->following);
    tl_hotplug_close(&sampler->hotplug);
    tl_timeline_finish(sampler->timeline, sampler->end_ns);
    tl_stacks_finish(sampler->stacks);
    tl_census_release(&sampler->census);
    tl_sleepers_release(&sampler->sleepers);
    TL_RELEASE(&sampler->backlog);
    tl_free(sampler);
}

/* Threads that could not be followed have their own warning. The census would wrongly blame their children's
 * lack of events on a fork, so it is then left out.
 */
static void take_census(struct sampler *sampler) {
    sampler->census_due_ns = UINT64_MAX;
    if (sampler->perf->options.is_running && !sampler->following.left_out)
        tl_census_take(&sampler->census, sampler->perf->options.pid);
}

static void step(void *state) {
    struct sampler *sampler = state;
    if (tl_monotonic_ns() >= sampler->census_due_ns) take_census(sampler);
}

static void stop(void *state) {
    struct sampler *sampler = state;
    take_census(sampler);
    uint64_t cpu_ns = tl_following_cpu_ns(&sampler->following);
    atomic_store(&sampler->stopping, true);
    pthread_join(sampler->reader, NULL);
    tl_intake_free(sampler->intake);
    pthread_join(sampler->unwinder, NULL);
    tl_timeline_expect(sampler->timeline, cpu_ns);
    tl_sink_lock(sampler->sink);
    tl_following_warn(&sampler->following, sampler->sink);
    tl_hotplug_warn(&sampler->hotplug, sampler->sink);
    tl_census_warn(&sampler->census, sampler->sink);
    if (sampler->sleepers.refusals)
        tl_sink_warn(sampler->sink,
                     "some blocked threads have no stack, as the recorder may not read their memory");
    tl_sink_unlock(sampler->sink);
    free_sampler(sampler);
}

/* Returns 0 or an errno. */
static int start_threads(struct sampler *sampler) {
    pthread_mutex_init(&sampler->lock, NULL);
    pthread_cond_init(&sampler->has_work, NULL);
    uint64_t signals = tl_signals_block();
    int code = pthread_create(&sampler->unwinder, NULL, unwind, sampler);
    if (!code) {
        code = pthread_create(&sampler->reader, NULL, read_rings, sampler);
        if (code) hand_over(sampler, &(tl_perf_records){0}, tl_monotonic_ns(), true);
        if (code) pthread_join(sampler->unwinder, NULL);
    }
    tl_signals_restore(signals);
    return code;
}

static void refuse_whole_system(struct tl_source_context *context) {
    const struct tl_perf *perf = context->options->perf;
    char *obstacle = tl_perf_obstacle(perf), *remedy = tl_perf_remedy(perf);
    tl_describe(&context->error, "cannot sample the whole system: %s; %s%s", obstacle,
                perf->refusal == EACCES ? "--all needs root or CAP_PERFMON, or else " : "", remedy);
    tl_free(obstacle);
    tl_free(remedy);
}

/* A process may end before its samples are unwound, and then /proc cannot name it. Those that start later are
 * named by their records. None gets into the capture unless it is sampled. */
static void name_running_processes(struct tl_sink *sink) {
    tl_task_ids pids = {0};
    tl_proc_processes(&pids);
    TL_EACH (pid, &pids) {
        char name[TL_NAME_SIZE];
        if (!tl_read_thread_name(*pid, *pid, name)) continue;
        tl_sink_lock(sink);
        struct tl_thread_table *thread_table = tl_sink_thread_table(sink);
        if (!tl_thread_table_process(thread_table, *pid, 0))
            tl_thread_table_add_process(thread_table, *pid, 0, 0, name);
        tl_sink_unlock(sink);
    }
    TL_RELEASE(&pids);
}

static void *start(struct tl_source_context *context) {
    const struct tl_recording_options *options = context->options;
    if (!options->perf) return NULL;
    struct sampler *sampler = TL_NEW(struct sampler);
    sampler->perf = options->perf;
    uint64_t period_ns = sampler->perf->options.period_ns;
    int result = !sampler->perf->refusal && options->is_running
                     ? tl_following_open(&sampler->following, sampler->perf)
                     : 0;
    if (result) tl_perf_refuse(sampler->perf, -result);
    if (sampler->perf->refusal) {
        tl_following_close(&sampler->following);
        if (options->whole_system) refuse_whole_system(context);
        tl_free(sampler);
        return NULL;
    }
    if (options->whole_system) name_running_processes(context->sink);
    tl_census_start(&sampler->census, &sampler->following);
    sampler->census_due_ns = tl_monotonic_ns() + CENSUS_AFTER_NS;
    sampler->sink = context->sink;
    sampler->lineage = options->lineage;
    tl_lineage_note_progress(sampler->lineage, tl_monotonic_ns());
    sampler->intake = tl_intake_new(sampler->perf, context->sink);
    sampler->stacks = tl_stacks_new(context->sink, options);
    sampler->timeline = tl_timeline_new(
        &(struct tl_timeline_options){context->sink, sampler->stacks, period_ns, sampler->perf->sees_kernel,
                                      options->whole_system, context->contention_log});
    int code = start_threads(sampler);
    if (!code) {
        tl_following_start(&sampler->following, sampler->perf, sampler->intake);
        return sampler;
    }
    tl_describe(&context->error, "cannot start the threads that take samples: %s", strerror(code));
    tl_intake_free(sampler->intake);
    free_sampler(sampler);
    return NULL;
}

const struct tl_source tl_sampler_source = {.start = start, .step = step, .stop = stop};
