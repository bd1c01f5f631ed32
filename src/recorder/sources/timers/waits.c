#include "recorder/sources/timers/waits.h"

#include "core/base/clock.h"
#include "core/unwind/native.h"
#include "recorder/sources/polled/contention_log.h"

#include <string.h>

enum {
    PAUSE_NS_PER_FILE = 100000,
    STACK_EFFORT = 4,
    MAPS_EFFORT = 32,
    SHORTEST_PAUSE_NS = 4000000,
    LATE_NS = 20000000, /* a poll that is so much overdue leaves a gap */
    LOOK_AGAIN_NS = 1000000000,
    SHORTEST_RUN_NS = 1000000,
    VIRTUAL_SIZE = 23, /* the number of that field in a stat file */
};

/* A thread's schedstat file: its time on a CPU, its time in the run queue, and how often it got a CPU. */
struct schedule {
    int64_t running_ns, queued_ns, turns;
};

struct thread {
    uint32_t tid;
    struct tl_proc_file file;
    struct schedule schedule; /* as last read */
    uint64_t seen_ns;
    /* This plus `schedule`'s two times is the moment up to which the thread's time is accounted for. */
    int64_t accounted_ns;
    int64_t accounted_turns; /* `schedule.turns` when a wait was last accounted for */
    uint64_t written_until_ns;
    uint64_t blocked_ns;  /* when it blocked, or 0 if it is not blocked */
    uint64_t runnable_ns; /* the first poll since its last run at which it was runnable, or 0 */
    uint32_t stack;
    uint32_t cpu; /* on which it last ran or stood in the queue, counted from 1; or 0 */
};

struct process {
    uint32_t pid;
    TL_ARRAY(struct thread) threads;
    struct tl_map tids;
    uint64_t listing; /* changes whenever the threads are listed again */
    int64_t virtual_size;
    uint64_t looked_ns;
};

static bool read_schedule(struct tl_waits *waits, uint32_t pid, struct thread *thread,
                          struct schedule *schedule) {
    char text[96];
    waits->effort++;
    if (!tl_proc_read(&thread->file, text, sizeof text, "/proc/%u/task/%u/schedstat", pid, thread->tid))
        return false;
    int64_t numbers[3];
    tl_proc_numbers(text, numbers, TL_COUNT(numbers));
    *schedule = (struct schedule){numbers[0], numbers[1], numbers[2]};
    return true;
}

static void write_wait(const struct tl_waits *waits, uint32_t pid, struct thread *thread, uint64_t start,
                       uint64_t end, struct tl_switch_event wait) {
    if (end <= start) return;
    wait.resumed_cpu = thread->cpu;
    tl_contention_log_note_wait(waits->contention_log, thread->cpu,
                                wait.reason == TL_SWITCH_PREEMPTED ? start : end, end);
    tl_sample_writer_write(
        waits->sample_writer, pid, thread->tid,
        (struct tl_event){.kind = TL_EVENT_SWITCH, .time = start, .duration = end - start, .off_cpu = wait});
    thread->written_until_ns = end;
}

static uint64_t unaccounted_ns(const struct thread *thread, uint64_t now) {
    int64_t rest =
        (int64_t)now - thread->accounted_ns - thread->schedule.running_ns - thread->schedule.queued_ns;
    return (uint64_t)TL_MAX(rest, 0);
}

static void end_blocking(const struct tl_waits *waits, uint32_t pid, struct thread *thread, uint64_t now) {
    if (!thread->blocked_ns) return;
    uint64_t end = TL_MIN(thread->blocked_ns + unaccounted_ns(thread, now), now);
    write_wait(waits, pid, thread, thread->blocked_ns, end,
               (struct tl_switch_event){.reason = TL_SWITCH_BLOCKED, .stack = thread->stack});
    thread->accounted_ns += (int64_t)(end - TL_MIN(end, thread->blocked_ns));
    thread->accounted_turns = thread->schedule.turns;
    thread->blocked_ns = 0;
}

/* Returns 0 if the stack cannot be read, or the thread woke during the copy. */
static uint32_t take_stack(struct tl_waits *waits, struct process *process, struct thread *thread,
                           int64_t virtual_size) {
    struct tl_registers registers = {0};
    struct schedule after;
    waits->effort += STACK_EFFORT;
    ssize_t size = tl_sleeper_copy(process->pid, thread->tid, &registers, waits->stack);
    if (size < 0 || !read_schedule(waits, process->pid, thread, &after) ||
        after.turns != thread->schedule.turns)
        return 0;
    if (virtual_size != process->virtual_size || thread->seen_ns > process->looked_ns + LOOK_AGAIN_NS) {
        tl_sample_writer_look_at_code(waits->sample_writer, process->pid);
        process->virtual_size = virtual_size;
        process->looked_ns = thread->seen_ns;
        waits->effort += MAPS_EFFORT;
    }
    struct tl_memory memory = {.stack = {waits->stack, (size_t)size, registers.values[TL_NATIVE_SP]}};
    return tl_stacks_add(waits->sample_writer->stacks, &(struct tl_raw_stack){.pid = process->pid,
                                                                              .ns = thread->seen_ns,
                                                                              .registers = &registers,
                                                                              .memory = &memory});
}

/* Without the kernel's events, an exec is noticed only by the new name. */
static void follow_name(struct tl_sink *sink, uint32_t pid, const struct thread *thread, const char *name) {
    tl_sink_lock(sink);
    struct tl_thread_table *thread_table = tl_sink_thread_table(sink);
    struct tl_thread_table_entry *member = tl_sink_thread_entry(sink, pid, thread->tid, thread->seen_ns);
    /* An exec has made it a new thread of the capture. */
    tl_thread_table_follow(thread_table, member, member->start, true);
    if (strcmp(member->name, name) != 0) {
        tl_thread_table_rename(thread_table, member, name, TL_NAME_SEEN);
        if (thread->tid == pid) tl_thread_table_rename(thread_table, member->process, name, TL_NAME_SEEN);
    }
    tl_sink_unlock(sink);
}

/* Returns false if the thread is gone. */
static bool read_stat(struct tl_waits *waits, uint32_t pid, struct thread *thread,
                      struct tl_proc_stat *stat) {
    char text[1024];
    waits->effort += 2;
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/%u/task/%u/stat", pid, thread->tid) ||
        !tl_proc_parse_stat(text, stat))
        return false;
    thread->cpu = (uint32_t)stat->fields[TL_STAT_PROCESSOR] + 1;
    follow_name(waits->sample_writer->sink, pid, thread, tl_proc_cut_name(text));
    return true;
}

static void begin_blocking(struct tl_waits *waits, struct process *process, struct thread *thread,
                           const struct tl_proc_stat *stat) {
    uint64_t now = thread->seen_ns;
    thread->blocked_ns = TL_MAX(now - unaccounted_ns(thread, now), thread->written_until_ns);
    thread->stack = take_stack(waits, process, thread, stat->fields[VIRTUAL_SIZE]);
}

static void follow(const struct tl_waits *waits, uint32_t pid, const struct thread *thread, bool goes_on) {
    struct tl_sink *sink = waits->sample_writer->sink;
    tl_sink_lock(sink);
    struct tl_thread_table *thread_table = tl_sink_thread_table(sink);
    tl_thread_table_follow(thread_table, tl_sink_thread_entry(sink, pid, thread->tid, thread->seen_ns),
                           tl_sink_ticks(sink, thread->seen_ns), goes_on);
    tl_sink_unlock(sink);
}

/* The thread has run since the poll at `last_ns`, and is not blocked now. The kernel's sums can lag, but they
 * include everything up to that poll. Earlier time that they lack was stolen by the host, or spent in waits
 * too short for a poll to see. */
static void place_unseen_time(struct tl_waits *waits, uint32_t pid, struct thread *thread, uint64_t last_ns) {
    uint64_t now = thread->seen_ns;
    uint64_t unseen = unaccounted_ns(thread, last_ns);
    uint64_t start = TL_MAX(last_ns - TL_MIN(unseen, last_ns), thread->written_until_ns);
    if (start + SHORTEST_PAUSE_NS > last_ns) return;
    uint64_t stolen = tl_steal_claim(&waits->steal, TL_STEAL_ANY_CPU, now, last_ns - start);
    write_wait(waits, pid, thread, start, start + stolen,
               (struct tl_switch_event){.reason = TL_SWITCH_PREEMPTED, .next_name = TL_HOST_NAME});
    bool has_waited = thread->schedule.turns != thread->accounted_turns;
    if (has_waited)
        write_wait(waits, pid, thread, start + stolen, last_ns,
                   (struct tl_switch_event){.reason = TL_SWITCH_BLOCKED});
    thread->accounted_ns += (int64_t)(has_waited ? last_ns - start : stolen);
    thread->accounted_turns = thread->schedule.turns;
}

/* Estimated switches are too rough to show who had a CPU, so the kernel's own figure is written too. */
static void write_run(const struct tl_waits *waits, uint32_t pid, const struct thread *thread,
                      uint64_t last_ns, int64_t ran_ns) {
    if (!last_ns || ran_ns < SHORTEST_RUN_NS) return;
    uint64_t length_ns = thread->seen_ns - last_ns;
    tl_sample_writer_write(
        waits->sample_writer, pid, thread->tid,
        (struct tl_event){.kind = TL_EVENT_CONTENTION,
                          .time = last_ns,
                          .duration = length_ns,
                          .contention = {.kind = TL_CONTENTION_THREAD,
                                         .cpu = thread->cpu,
                                         .share = tl_contention_share((uint64_t)ran_ns, length_ns)}});
}

/* Returns false if the thread is gone. */
static bool poll_thread(struct tl_waits *waits, struct process *process, struct thread *thread) {
    struct schedule before = thread->schedule;
    if (!read_schedule(waits, process->pid, thread, &thread->schedule)) return false;
    uint64_t now = tl_monotonic_ns(), last_ns = thread->seen_ns;
    thread->seen_ns = now;
    if (!last_ns) {
        follow(waits, process->pid, thread, true);
        thread->accounted_turns = thread->schedule.turns;
        thread->accounted_ns = (int64_t)now - thread->schedule.running_ns - thread->schedule.queued_ns;
        before.queued_ns = thread->schedule.queued_ns;
    }
    if (thread->blocked_ns && thread->schedule.turns == before.turns) return true;
    struct tl_proc_stat stat;
    bool has_stat = read_stat(waits, process->pid, thread, &stat);
    if (!has_stat || stat.state != 'R')
        thread->runnable_ns = 0;
    else if (!thread->runnable_ns || thread->schedule.running_ns != before.running_ns)
        thread->runnable_ns = now;
    write_run(waits, process->pid, thread, last_ns, thread->schedule.running_ns - before.running_ns);
    end_blocking(waits, process->pid, thread, now);
    uint64_t queued = (uint64_t)TL_MAX(thread->schedule.queued_ns - before.queued_ns, 0);
    uint64_t start = TL_MAX(now - queued - unaccounted_ns(thread, now), thread->written_until_ns);
    write_wait(waits, process->pid, thread, start, TL_MIN(start + queued, now),
               (struct tl_switch_event){.reason = TL_SWITCH_PREEMPTED});
    if (has_stat && strchr("SDTt", stat.state)) begin_blocking(waits, process, thread, &stat);
    if (last_ns && !thread->blocked_ns && thread->schedule.running_ns != before.running_ns)
        place_unseen_time(waits, process->pid, thread, last_ns);
    return true;
}

/* The kernel counts time in the queue only once the thread runs again, and it may end before the next poll.
 */
static void end_last_queueing(const struct tl_waits *waits, uint32_t pid, struct thread *thread) {
    uint64_t start = TL_MAX(thread->runnable_ns, thread->written_until_ns);
    if (thread->runnable_ns && start + SHORTEST_PAUSE_NS < thread->seen_ns)
        write_wait(waits, pid, thread, start, thread->seen_ns,
                   (struct tl_switch_event){.reason = TL_SWITCH_PREEMPTED});
}

static void drop_thread(struct tl_waits *waits, struct process *process, struct thread *thread) {
    end_last_queueing(waits, process->pid, thread);
    end_blocking(waits, process->pid, thread, thread->seen_ns);
    if (thread->seen_ns) follow(waits, process->pid, thread, false);
    tl_proc_close(&thread->file);
    tl_map_set(&process->tids, thread->tid, 0);
    *thread = process->threads.items[--process->threads.count];
}

static void visit(void *context, struct tl_descendant *descendant, bool has_run) {
    if (!descendant->state) descendant->state = TL_NEW(struct process);
    struct process *process = descendant->state;
    process->pid = descendant->pid;
    if (!has_run && process->listing == descendant->list_at_ns) {
        TL_EACH (thread, &process->threads) thread->seen_ns = descendant->seen_ns;
        return;
    }
    process->listing = descendant->list_at_ns;
    TL_EACH (tid, &descendant->tids) {
        if (!tl_map_get(&process->tids, *tid)) TL_PUSH(&process->threads, (struct thread){.tid = *tid});
        tl_map_set(&process->tids, *tid, 1);
    }
    for (size_t i = process->threads.count; i--;)
        if (!poll_thread(context, process, &process->threads.items[i]))
            drop_thread(context, process, &process->threads.items[i]);
}

static void leave(void *context, struct tl_descendant *descendant) {
    struct tl_waits *waits = context;
    struct process *process = descendant->state;
    if (!process) return;
    while (process->threads.count) drop_thread(waits, process, &TL_LAST(&process->threads));
    TL_PUSH(&waits->ended, process->pid);
    TL_RELEASE(&process->threads);
    tl_map_release(&process->tids);
    tl_free(process);
}

void tl_waits_begin(struct tl_waits *waits, struct tl_sample_writer *sample_writer,
                    const struct tl_recording_options *options) {
    waits->sample_writer = sample_writer;
    waits->resolution_ns = SHORTEST_PAUSE_NS;
    tl_steal_watch(&waits->steal);
    tl_sink_lock(sample_writer->sink);
    tl_sink_progress(sample_writer->sink,
                     (struct tl_progress_record){TL_SOURCE_SWITCHES, 0, waits->resolution_ns});
    tl_sink_unlock(sample_writer->sink);
    tl_descendants_begin(&waits->descendants, options->pid, options->lineage,
                         (struct tl_descendant_visitor){visit, leave, waits});
}

/* A wait is written by the poll after its end, or by the one after that. */
static void note_progress(struct tl_waits *waits, uint64_t now) {
    struct tl_sink *sink = waits->sample_writer->sink;
    tl_sink_lock(sink);
    if (waits->polled_ns && now > waits->due_ns + LATE_NS)
        tl_sink_gap(sink, TL_SOURCE_SWITCHES, waits->polled_ns, now);
    uint64_t until = tl_sink_ticks(sink, waits->polled_ns);
    tl_sink_unlock(sink);
    tl_stacks_progress(waits->sample_writer->stacks,
                       (struct tl_progress_record){TL_SOURCE_SWITCHES, until, waits->resolution_ns});
    waits->polled_ns = now;
}

void tl_waits_poll(struct tl_waits *waits) {
    uint64_t now = tl_monotonic_ns();
    if (now < waits->due_ns) return;
    TL_EACH (pid, &waits->ended) tl_sample_writer_forget(waits->sample_writer, *pid);
    waits->ended.count = 0;
    waits->effort = 0;
    tl_descendants_poll(&waits->descendants);
    tl_steal_watch(&waits->steal);
    note_progress(waits, now);
    uint64_t pause_ns = SHORTEST_PAUSE_NS + waits->effort * PAUSE_NS_PER_FILE;
    waits->due_ns = now + pause_ns;
    /* The resolution is the mean pause, weighted by length, since an event more likely falls in a long one.
     */
    waits->paused_ns += (double)pause_ns;
    waits->squared_pauses += (double)pause_ns * (double)pause_ns;
    waits->resolution_ns = (uint64_t)(waits->squared_pauses / waits->paused_ns);
}

void tl_waits_end(struct tl_waits *waits) {
    tl_descendants_end(&waits->descendants);
    tl_steal_release(&waits->steal);
    TL_RELEASE(&waits->ended);
}
