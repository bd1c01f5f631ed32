#include "recorder/sources/perf/timeline.h"

#include "core/base/text.h"
#include "core/format/tick/event_schema.h"
#include "recorder/sources/polled/contention_log.h"
#include "recorder/system/steal.h"

#include <inttypes.h>

enum { BATCH_EVENTS = 2048, NOTABLE_NS = 50000000, NOTABLE_PERCENT = 10 };
/* A thread's CPU clock also counts the context switch, which lies outside the times of its records. A switch
 * takes about 10 us. */
enum { MOST_SWITCH_NS = 100000 };

enum state { UNKNOWN, RUNNING, BLOCKED, PREEMPTED };

struct thread {
    uint32_t pid, tid;
    enum state state;
    bool is_presumed;  /* only /proc has said that it runs, and it may be waiting for a CPU */
    bool is_followed;  /* its state has been known at some time since its last exec */
    uint32_t cpu;      /* where it runs, counted from 1; or 0 if no record has said */
    uint32_t left_cpu; /* `cpu` when it last changed its state */
    uint32_t stack;    /* the stack of its present wait, or 0 */
    uint64_t since_ns;
    uint64_t resumed_ns;  /* when its present run began, or the host last gave the CPU back */
    int64_t uncovered_ns; /* its time on the CPU, less what its samples stand for */
};

/* An event that lacks the capture's ids, and has its times in nanoseconds. */
struct draft {
    uint32_t pid, tid;
    bool is_first_sight; /* marks the time from which the thread is followed, and writes no event */
    struct tl_event event;
};

struct tl_timeline {
    struct tl_timeline_options options;
    struct tl_map threads;       /* by tid */
    struct tl_map thread_counts; /* by pid */
    struct tl_map mapped;        /* the pids whose mappings are known */
    TL_ARRAY(struct draft) drafts;
    uint64_t no_samples_until_ns, no_switches_until_ns, no_maps_until_ns;
    uint64_t lost_samples, dropped_samples, time_in_gaps_ns;
    uint64_t samples_in_gaps; /* from CPUs whose rings had room */
    uint64_t cpu_ns, expected_cpu_ns, runs;
    int64_t left_over_ns; /* the sum of `uncovered_ns` of the threads that have ended */
    bool throttled;
    struct tl_steal steal;
};

struct tl_timeline *tl_timeline_new(const struct tl_timeline_options *options) {
    struct tl_timeline *timeline = TL_NEW(struct tl_timeline);
    timeline->options = *options;
    tl_steal_watch(&timeline->steal);
    tl_sink_lock(options->sink);
    tl_sink_progress(options->sink, (struct tl_progress_record){.source = TL_SOURCE_SAMPLES});
    tl_sink_progress(options->sink, (struct tl_progress_record){.source = TL_SOURCE_SWITCHES});
    tl_sink_unlock(options->sink);
    return timeline;
}

static void write_drafts(struct tl_timeline *timeline) {
    if (!timeline->drafts.count) return;
    struct tl_sink *sink = timeline->options.sink;
    struct tl_catalog_writer *catalog = tl_sink_lock(sink);
    TL_EACH (draft, &timeline->drafts) {
        struct tl_event *event = &draft->event;
        struct tl_thread_table_entry *thread =
            tl_sink_thread_entry(sink, draft->pid, draft->tid, event->time);
        if (draft->is_first_sight) {
            tl_thread_table_follow(tl_sink_thread_table(sink), thread, tl_sink_ticks(sink, event->time),
                                   true);
            continue;
        }
        event->thread = tl_thread_table_id(tl_sink_thread_table(sink), thread);
        event->process = thread->process->id;
        uint64_t end = tl_sink_ticks(sink, event->time + event->duration);
        event->time = tl_sink_ticks(sink, event->time);
        event->duration = end - TL_MIN(end, event->time);
        if (tl_event_has_stack(event))
            tl_stacks_write(timeline->options.stacks, event);
        else
            tl_write_event(catalog->writer, event);
    }
    tl_sink_unlock(sink);
    timeline->drafts.count = 0;
}

void tl_timeline_flush(struct tl_timeline *timeline, uint64_t ns) {
    write_drafts(timeline);
    tl_sink_lock(timeline->options.sink);
    uint64_t until = tl_sink_ticks(timeline->options.sink, ns);
    tl_sink_unlock(timeline->options.sink);
    tl_stacks_progress(timeline->options.stacks,
                       (struct tl_progress_record){TL_SOURCE_SAMPLES, .until = until});
    tl_stacks_progress(timeline->options.stacks,
                       (struct tl_progress_record){TL_SOURCE_SWITCHES, .until = until});
    tl_steal_watch(&timeline->steal);
}

static void write_event(struct tl_timeline *timeline, const struct thread *thread, struct tl_event event) {
    TL_PUSH(&timeline->drafts, (struct draft){thread->pid, thread->tid, .event = event});
    if (timeline->drafts.count == BATCH_EVENTS) write_drafts(timeline);
}

static void write_sample(struct tl_timeline *timeline, const struct thread *thread, uint64_t ns,
                         uint32_t stack) {
    write_event(timeline, thread,
                (struct tl_event){.kind = TL_EVENT_SAMPLE,
                                  .time = ns,
                                  .sample = {stack, thread->cpu, timeline->options.period_ns}});
}

/* While the host of a virtual machine has the CPU, the kernel takes the thread to be running, but no samples
 * come. Such a silence becomes a preemption, as far as the CPU's stolen time covers it. Returns the time at
 * which the thread's own part of the run ended. */
static uint64_t count_steal(struct tl_timeline *timeline, struct thread *thread, uint64_t start,
                            uint64_t end) {
    int64_t period = (int64_t)timeline->options.period_ns;
    /* Without kernel samples, count_run has filled any earlier silence, so the whole run can be stolen. */
    int64_t room = (int64_t)(end - start) - (timeline->options.sees_kernel ? period : 0);
    int64_t silence = TL_MIN(thread->uncovered_ns - period, room);
    uint64_t stolen = silence > period / 2
                          ? tl_steal_claim(&timeline->steal, (int)thread->cpu - 1, end, (uint64_t)silence)
                          : 0;
    if (stolen)
        write_event(timeline, thread,
                    (struct tl_event){.kind = TL_EVENT_SWITCH,
                                      .time = end - stolen,
                                      .duration = stolen,
                                      .off_cpu = {.reason = TL_SWITCH_PREEMPTED,
                                                  .next_name = TL_HOST_NAME,
                                                  .left_cpu = thread->cpu,
                                                  .resumed_cpu = thread->cpu}});
    if (stolen) thread->resumed_ns = end;
    thread->uncovered_ns -= (int64_t)stolen;
    return end - stolen;
}

/* Accounts for the thread's time on the CPU up to `ns`. If the user may not sample the kernel, a timer that
 * expires there gives no sample. Each period that no sample covers then gets one without a stack. */
static void count_run(struct tl_timeline *timeline, struct thread *thread, uint64_t ns) {
    uint64_t period = timeline->options.period_ns;
    uint64_t gap_end = TL_MIN(TL_MAX(timeline->no_samples_until_ns, thread->since_ns), ns);
    timeline->time_in_gaps_ns += gap_end - thread->since_ns;
    timeline->cpu_ns += ns - thread->since_ns;
    thread->uncovered_ns += (int64_t)(ns - gap_end);
    ns = count_steal(timeline, thread, gap_end, ns);
    if (timeline->options.sees_kernel) return;
    /* The last period is left for the next real sample. */
    for (; thread->uncovered_ns >= (int64_t)(period + period / 2); thread->uncovered_ns -= (int64_t)period) {
        uint64_t ago = (uint64_t)thread->uncovered_ns - period;
        write_sample(timeline, thread, ns - TL_MIN(ago, ns - gap_end), 0);
    }
}

/* No switch will tell readers where the thread's present run was, or when it ended. */
static void write_last_run(struct tl_timeline *timeline, const struct thread *thread, uint64_t ns) {
    if (thread->state != RUNNING || !thread->cpu || ns <= thread->resumed_ns) return;
    write_event(
        timeline, thread,
        (struct tl_event){
            .kind = TL_EVENT_CONTENTION,
            .time = thread->resumed_ns,
            .duration = ns - thread->resumed_ns,
            .contention = {.kind = TL_CONTENTION_THREAD, .cpu = thread->cpu, .share = TL_WHOLE_SHARE}});
}

/* The thread's time off the CPU ends at `ns`. If it was blocked, its wake came at some unknown time. */
static void note_wait(const struct tl_timeline *timeline, const struct thread *thread, uint64_t ns) {
    struct tl_contention_log *log = timeline->options.contention_log;
    bool was_preempted = thread->state == PREEMPTED;
    tl_contention_log_note_wait(log, thread->cpu, was_preempted ? thread->since_ns : ns, ns);
    if (was_preempted && thread->left_cpu != thread->cpu)
        tl_contention_log_note_wait(log, thread->left_cpu, thread->since_ns, ns);
}

static void change_state(struct tl_timeline *timeline, struct thread *thread, enum state state, uint64_t ns) {
    ns = TL_MAX(ns, thread->since_ns);
    if (thread->state == RUNNING) {
        count_run(timeline, thread, ns);
        if (state == UNKNOWN) write_last_run(timeline, thread, ns);
    } else if (thread->state != UNKNOWN) {
        if (state == RUNNING || thread->state == PREEMPTED) note_wait(timeline, thread, ns);
        enum tl_switch_reason reason = thread->state == BLOCKED ? TL_SWITCH_BLOCKED : TL_SWITCH_PREEMPTED;
        write_event(timeline, thread,
                    (struct tl_event){.kind = TL_EVENT_SWITCH,
                                      .time = thread->since_ns,
                                      .duration = ns - thread->since_ns,
                                      .off_cpu = {.reason = reason,
                                                  .stack = thread->stack,
                                                  .left_cpu = thread->left_cpu,
                                                  .resumed_cpu = state == RUNNING ? thread->cpu : 0}});
    }
    if (thread->state != RUNNING) thread->resumed_ns = ns;
    thread->left_cpu = thread->cpu;
    thread->state = ns < timeline->no_switches_until_ns ? UNKNOWN : state;
    if (!thread->is_followed && thread->state != UNKNOWN) {
        thread->is_followed = true;
        TL_PUSH(&timeline->drafts, (struct draft){thread->pid, thread->tid, true, {.time = ns}});
    }
    thread->since_ns = ns;
    thread->stack = 0;
    thread->is_presumed = false;
}

static struct thread *find_thread(const struct tl_timeline *timeline, uint32_t tid) {
    return (struct thread *)(uintptr_t)tl_map_get(&timeline->threads, tid);
}

/* Returns how many threads its process has left. */
static uint64_t end_thread(struct tl_timeline *timeline, struct thread *thread, uint64_t ns) {
    change_state(timeline, thread, UNKNOWN, ns);
    timeline->left_over_ns += thread->uncovered_ns;
    uint64_t left = tl_map_get(&timeline->thread_counts, thread->pid) - 1;
    tl_map_set(&timeline->thread_counts, thread->pid, left);
    tl_map_set(&timeline->threads, thread->tid, 0);
    tl_free(thread);
    return left;
}

/* Ends the threads of one process, or of every process if `pid` is 0. */
static void end_threads(struct tl_timeline *timeline, uint32_t pid, uint64_t ns) {
    TL_ARRAY(struct thread *) ending = {0};
    for (size_t i = 0; i < timeline->threads.capacity; i++) {
        struct thread *thread = (struct thread *)(uintptr_t)timeline->threads.entries[i].value;
        if (thread && (!pid || thread->pid == pid)) TL_PUSH(&ending, thread);
    }
    TL_EACH (thread, &ending) end_thread(timeline, *thread, ns);
    TL_RELEASE(&ending);
}

static struct thread *thread_of(struct tl_timeline *timeline, const struct tl_perf_record *record) {
    struct thread *thread = find_thread(timeline, record->tid);
    if (thread && thread->pid == record->pid) return thread;
    if (thread) end_thread(timeline, thread, thread->since_ns);
    thread = TL_NEW(struct thread);
    *thread = (struct thread){.pid = record->pid, .tid = record->tid};
    tl_map_set(&timeline->threads, thread->tid, (uintptr_t)thread);
    tl_map_set(&timeline->thread_counts, thread->pid, tl_map_get(&timeline->thread_counts, thread->pid) + 1);
    return thread;
}

static void know_maps(struct tl_timeline *timeline, uint32_t pid, uint64_t ns) {
    if (tl_map_get(&timeline->mapped, pid) > timeline->no_maps_until_ns) return;
    tl_stacks_read_maps(timeline->options.stacks, pid, ns);
    tl_map_set(&timeline->mapped, pid, TL_MAX(ns, timeline->no_maps_until_ns + 1));
}

static uint32_t add_stack(struct tl_timeline *timeline, const struct tl_perf_record *record) {
    const struct tl_stack_copy *snapshot = record->snapshot;
    bool has_user_part = snapshot->registers.known;
    if (has_user_part) know_maps(timeline, record->pid, record->ns);
    return tl_stacks_add(timeline->options.stacks,
                         &(struct tl_raw_stack){
                             .pid = record->pid,
                             .ns = record->ns,
                             .registers = has_user_part ? &snapshot->registers : NULL,
                             .memory = &(struct tl_memory){.stack = snapshot->stack},
                             .kernel = snapshot->kernel,
                             .kernel_count = snapshot->kernel_count,
                             .period_ns = record->kind == TL_PERF_SAMPLE ? timeline->options.period_ns : 0});
}

static void take_sample(struct tl_timeline *timeline, const struct tl_perf_record *sample) {
    struct thread *thread = thread_of(timeline, sample);
    thread->cpu = sample->cpu + 1U;
    if (thread->state == RUNNING) {
        change_state(timeline, thread, RUNNING, sample->ns);
        if (sample->ns >= timeline->no_samples_until_ns)
            thread->uncovered_ns -= (int64_t)timeline->options.period_ns;
        else
            timeline->samples_in_gaps++;
    }
    if (sample->snapshot)
        write_sample(timeline, thread, sample->ns, add_stack(timeline, sample));
    else
        timeline->dropped_samples++;
}

/* The copy is true only if the thread has not run since it blocked. */
static void take_sleeper(struct tl_timeline *timeline, const struct tl_perf_record *sleeper) {
    struct thread *thread = find_thread(timeline, sleeper->tid);
    if (sleeper->snapshot && thread && thread->state == BLOCKED &&
        thread->since_ns == sleeper->snapshot->blocked_ns)
        thread->stack = add_stack(timeline, sleeper);
}

static void take_switch(struct tl_timeline *timeline, const struct tl_perf_record *record, enum state state) {
    struct thread *thread = thread_of(timeline, record);
    thread->cpu = record->cpu + 1U;
    timeline->runs += state == RUNNING;
    /* If its first record after a gap is a resumption, the thread has been off the CPU since the gap ended.
     */
    uint64_t gap_end = timeline->no_switches_until_ns;
    if (thread->state == UNKNOWN && thread->is_followed && state == RUNNING && gap_end &&
        gap_end < record->ns)
        write_event(timeline, thread,
                    (struct tl_event){.kind = TL_EVENT_SWITCH,
                                      .time = gap_end,
                                      .duration = record->ns - gap_end,
                                      .off_cpu.resumed_cpu = thread->cpu});
    if (thread->is_presumed && state == RUNNING) thread->state = PREEMPTED;
    change_state(timeline, thread, state, record->ns);
}

static void take_found(struct tl_timeline *timeline, const struct tl_perf_record *found, enum state state) {
    struct thread *thread = thread_of(timeline, found);
    know_maps(timeline, found->pid, found->ns);
    if (thread->state != UNKNOWN) return;
    change_state(timeline, thread, state, found->ns);
    thread->is_presumed = thread->state == RUNNING;
}

static void take_fork(struct tl_timeline *timeline, const struct tl_perf_record *fork) {
    thread_of(timeline, fork);
    if (fork->pid == fork->parent.pid) return;
    tl_stacks_fork(timeline->options.stacks, fork->parent.pid, fork->pid);
    tl_map_set(&timeline->mapped, fork->pid, tl_map_get(&timeline->mapped, fork->parent.pid));
}

static void take_exec(struct tl_timeline *timeline, const struct tl_perf_record *exec) {
    thread_of(timeline, exec);
    /* A thread that execs takes over the main thread's tid, and no record ends its old one. */
    if (tl_map_get(&timeline->thread_counts, exec->pid) > 1) end_threads(timeline, exec->pid, exec->ns);
    /* A thread runs as it execs, which no switch has shown yet. With the whole system sampled, most processes
     * never get a switch, so their state stays unknown. */
    struct thread *thread = thread_of(timeline, exec);
    write_last_run(timeline, thread, exec->ns);
    thread->resumed_ns = exec->ns;
    thread->is_followed = false;
    take_switch(timeline, exec, timeline->options.whole_system ? UNKNOWN : RUNNING);
    tl_stacks_exec(timeline->options.stacks, exec->pid);
    tl_map_set(&timeline->mapped, exec->pid, exec->ns);
}

static void take_exit(struct tl_timeline *timeline, const struct tl_perf_record *exit) {
    struct thread *thread = find_thread(timeline, exit->tid);
    if (!thread || end_thread(timeline, thread, exit->ns)) return;
    tl_stacks_exit(timeline->options.stacks, exit->pid);
    tl_map_set(&timeline->mapped, exit->pid, 0);
}

static void take_gap(struct tl_timeline *timeline, const struct tl_perf_record *gap) {
    unsigned carries = gap->gap.carries;
    for (size_t i = 0; i < timeline->threads.capacity; i++) {
        struct thread *thread = (struct thread *)(uintptr_t)timeline->threads.entries[i].value;
        if (thread && carries & TL_CARRIES_SWITCHES) change_state(timeline, thread, UNKNOWN, gap->ns);
    }
    struct tl_sink *sink = timeline->options.sink;
    tl_sink_lock(sink);
    if (carries & TL_CARRIES_SAMPLES) tl_sink_gap(sink, TL_SOURCE_SAMPLES, gap->ns, gap->gap.end_ns);
    if (carries & TL_CARRIES_SWITCHES) tl_sink_gap(sink, TL_SOURCE_SWITCHES, gap->ns, gap->gap.end_ns);
    tl_sink_unlock(sink);
    if (carries & TL_CARRIES_SAMPLES) timeline->no_samples_until_ns = gap->gap.end_ns;
    if (carries & TL_CARRIES_SWITCHES) timeline->no_switches_until_ns = gap->gap.end_ns;
    if (carries & TL_CARRIES_TASKS) timeline->no_maps_until_ns = gap->gap.end_ns;
}

void tl_timeline_take(struct tl_timeline *timeline, const struct tl_perf_record *record) {
    switch ((enum tl_perf_record_kind)record->kind) {
    case TL_PERF_SAMPLE: take_sample(timeline, record); break;
    case TL_PERF_SLEEPER: take_sleeper(timeline, record); break;
    case TL_PERF_RESUMED: take_switch(timeline, record, RUNNING); break;
    case TL_PERF_BLOCKED: take_switch(timeline, record, BLOCKED); break;
    case TL_PERF_PREEMPTED: take_switch(timeline, record, PREEMPTED); break;
    case TL_PERF_FOUND_RUNNING: take_found(timeline, record, RUNNING); break;
    case TL_PERF_FOUND_BLOCKED: take_found(timeline, record, BLOCKED); break;
    case TL_PERF_FORK: take_fork(timeline, record); break;
    case TL_PERF_EXEC: take_exec(timeline, record); break;
    case TL_PERF_EXIT: take_exit(timeline, record); break;
    case TL_PERF_MAP:
        tl_stacks_map(timeline->options.stacks, record->pid, record->ns, record->mapping);
        break;
    case TL_PERF_GAP: take_gap(timeline, record); break;
    case TL_PERF_LOSS: timeline->lost_samples += record->lost_samples; break;
    case TL_PERF_THROTTLE: timeline->throttled = true; break;
    case TL_PERF_NAME: break;
    }
}

static void warn_and_free(struct tl_sink *sink, char *text) {
    tl_sink_warn(sink, text);
    tl_free(text);
}

/* The kernel counts a CPU's losses only once the program runs there again, which it may never do. */
static uint64_t count_lost(const struct tl_timeline *timeline) {
    uint64_t due = timeline->time_in_gaps_ns / timeline->options.period_ns;
    uint64_t missing = due - TL_MIN(due, timeline->samples_in_gaps);
    return TL_MAX(timeline->lost_samples, missing) + timeline->dropped_samples;
}

void tl_timeline_expect(struct tl_timeline *timeline, uint64_t cpu_ns) {
    timeline->expected_cpu_ns = cpu_ns;
}

static void warn_of_missed_threads(const struct tl_timeline *timeline) {
    uint64_t expected = timeline->expected_cpu_ns;
    uint64_t missed = expected - TL_MIN(expected, timeline->cpu_ns + timeline->runs * MOST_SWITCH_NS);
    uint64_t percent = missed < NOTABLE_NS ? 0 : missed * 100 / expected;
    if (percent >= NOTABLE_PERCENT)
        warn_and_free(timeline->options.sink,
                      tl_format("about %" PRIu64 "%% of the CPU time is in threads that the attach missed, "
                                "which have no samples or switches; attach again",
                                percent));
}

static void give_warnings(const struct tl_timeline *timeline) {
    struct tl_sink *sink = timeline->options.sink;
    uint64_t lost = count_lost(timeline);
    if (lost)
        warn_and_free(sink, tl_format("about %" PRIu64
                                      " sample%s lost because the recorder fell behind; lower --sample",
                                      lost, lost == 1 ? " was" : "s were"));
    if (timeline->no_switches_until_ns)
        tl_sink_warn(sink, "context switches were lost because the recorder fell behind, so some time off "
                           "the CPU is missing");
    else
        warn_of_missed_threads(timeline);
    if (timeline->throttled)
        tl_sink_warn(
            sink, "the kernel held samples back; lower --sample, or raise kernel.perf_event_max_sample_rate");
    uint64_t percent =
        timeline->left_over_ns < NOTABLE_NS ? 0 : (uint64_t)timeline->left_over_ns * 100 / timeline->cpu_ns;
    if (percent >= NOTABLE_PERCENT)
        warn_and_free(sink,
                      tl_format("%" PRIu64 "%% of the CPU time is in no sample, as happens when threads end "
                                "before their next one is due; raise --sample",
                                percent));
}

void tl_timeline_finish(struct tl_timeline *timeline, uint64_t ns) {
    end_threads(timeline, 0, ns);
    write_drafts(timeline);
    tl_sink_lock(timeline->options.sink);
    give_warnings(timeline);
    tl_sink_unlock(timeline->options.sink);
    tl_map_release(&timeline->threads);
    tl_map_release(&timeline->thread_counts);
    tl_map_release(&timeline->mapped);
    tl_steal_release(&timeline->steal);
    TL_RELEASE(&timeline->drafts);
    tl_free(timeline);
}
