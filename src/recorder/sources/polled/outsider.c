#include "recorder/sources/polled/outsider.h"

#include "core/base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_RUN_NS = TL_NS_PER_MS,
    FEW_THREADS = 16,
    MOST_THREADS = 1024,
    LISTING_PAUSE_NS = TL_NS_PER_MS, /* for each thread that was listed */
};

struct tl_outside_thread {
    uint32_t tid;
    uint64_t cpu_ns;
    uint64_t grown_ns; /* at its last reading */
};

/* `run` has the process's times, which are long if it was not read for a while. A runnable thread of a
 * process that has long been idle has most likely used its time just now, and not while all runnable threads
 * were accounted for. */
static void offer(const struct tl_outsider *process, const struct tl_outsider_poll *poll,
                  struct tl_outside_run run, uint64_t used_ns, const struct tl_proc_stat *stat) {
    if (stat->state == 'R' && process->busy_ns + TL_WARM_NS < run.end_ns) {
        uint64_t latest_ns = TL_MIN(poll->last_ns, run.end_ns - TL_MIN(used_ns, run.end_ns));
        run.start_ns = TL_MAX(run.start_ns, TL_MAX(poll->quiet_ns, latest_ns));
    }
    run.used_ns = used_ns;
    run.cpu = (uint32_t)stat->fields[TL_STAT_PROCESSOR] + 1;
    tl_contention_log_offer(poll->log, &run);
}

static bool read_thread_stat(struct tl_outsider_poll *poll, uint32_t pid, uint32_t tid,
                             struct tl_proc_stat *stat) {
    poll->effort_ns += TL_FILE_EFFORT_NS;
    return tl_proc_read_thread_stat(pid, tid, stat);
}

/* Returns false if the thread is gone. A thread's CPU clock is open only to its own process. */
static bool read_thread_time(struct tl_outsider_poll *poll, uint32_t pid, uint32_t tid, uint64_t *cpu_ns) {
    enum { THREAD_SCHEDULER_CLOCK = 6, CLOCK_KIND_BITS = 3 }; /* as pthread_getcpuclockid makes it */
    poll->effort_ns += pid == poll->own_pid ? TL_CLOCK_EFFORT_NS : TL_FILE_EFFORT_NS / 2;
    if (pid == poll->own_pid)
        return tl_system_clock_read((clockid_t)(~tid << CLOCK_KIND_BITS | THREAD_SCHEDULER_CLOCK), cpu_ns);
    char text[96];
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/%u/task/%u/schedstat", pid, tid)) return false;
    *cpu_ns = strtoull(text, NULL, 10);
    return true;
}

/* Reads the known threads until they account for `used_ns`, or all of our own, which cost little. Returns how
 * much they have grown. */
static uint64_t read_known_threads(struct tl_outsider *process, struct tl_outsider_poll *poll,
                                   uint64_t used_ns, bool reads_idle) {
    uint64_t grown_ns = 0;
    size_t kept = 0;
    TL_EACH (thread, &process->threads) {
        uint64_t cpu_ns = thread->cpu_ns;
        bool is_wanted =
            process->pid == poll->own_pid ||
            (grown_ns + SHORTEST_RUN_NS <= used_ns && (reads_idle || thread->grown_ns >= SHORTEST_RUN_NS));
        if (is_wanted && !read_thread_time(poll, process->pid, thread->tid, &cpu_ns)) continue;
        thread->grown_ns = cpu_ns - TL_MIN(thread->cpu_ns, cpu_ns);
        thread->cpu_ns = cpu_ns;
        grown_ns += thread->grown_ns;
        process->threads.items[kept++] = *thread;
    }
    process->threads.count = kept;
    return grown_ns;
}

/* A thread that is seen for the first time has no earlier reading. If it is runnable, it is taken to have
 * used what the others have not. Returns the sum of such guesses. */
static uint64_t add_new_threads(struct tl_outsider *process, struct tl_outsider_poll *poll,
                                uint64_t unexplained_ns) {
    tl_task_ids tids = {0};
    struct tl_map known = {0};
    uint64_t guessed_ns = 0;
    tl_proc_threads(process->pid, &tids);
    poll->effort_ns += TL_FILE_EFFORT_NS + (int64_t)tids.count * TL_CLOCK_EFFORT_NS;
    TL_EACH (thread, &process->threads) tl_map_set(&known, thread->tid, 1);
    TL_EACH (tid, &tids) {
        struct tl_outside_thread thread = {.tid = *tid};
        struct tl_proc_stat stat;
        if (process->threads.count == MOST_THREADS) break;
        if (tl_map_get(&known, *tid) || !read_thread_time(poll, process->pid, *tid, &thread.cpu_ns)) continue;
        if (thread.cpu_ns >= SHORTEST_RUN_NS && read_thread_stat(poll, process->pid, *tid, &stat) &&
            stat.state == 'R')
            thread.grown_ns = TL_MIN(unexplained_ns, thread.cpu_ns);
        guessed_ns += thread.grown_ns;
        TL_PUSH(&process->threads, thread);
    }
    tl_map_release(&known);
    TL_RELEASE(&tids);
    return guessed_ns;
}

static int by_falling_growth(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_outside_thread *)right)->grown_ns,
                      ((const struct tl_outside_thread *)left)->grown_ns);
}

/* A thread's last reading may be older than the process's, so the threads' growth only serves to share out
 * that of the process. */
static void offer_threads(struct tl_outsider *process, struct tl_outsider_poll *poll,
                          const struct tl_outside_run *run, size_t thread_count) {
    bool is_crowd = thread_count > FEW_THREADS && process->pid != poll->own_pid;
    bool may_read_all = run->end_ns >= process->list_at_ns && (!is_crowd || poll->may_read_crowds);
    int64_t effort_before_ns = poll->effort_ns;
    uint64_t grown_ns = read_known_threads(process, poll, run->used_ns, may_read_all);
    if (may_read_all && grown_ns + SHORTEST_RUN_NS <= run->used_ns) {
        grown_ns += add_new_threads(process, poll, run->used_ns - grown_ns);
        process->list_at_ns = run->end_ns + thread_count * LISTING_PAUSE_NS;
    }
    if (is_crowd && may_read_all) {
        poll->crowd_effort_ns += poll->effort_ns - effort_before_ns;
        poll->effort_ns = effort_before_ns;
    }
    TL_SORT(&process->threads, by_falling_growth);
    double scale = grown_ns > run->used_ns ? (double)run->used_ns / (double)grown_ns : 1;
    TL_EACH (thread, &process->threads) {
        uint64_t used_ns = (uint64_t)((double)thread->grown_ns * scale);
        struct tl_proc_stat stat;
        if (used_ns < SHORTEST_RUN_NS) break;
        if (read_thread_stat(poll, process->pid, thread->tid, &stat))
            offer(process, poll, *run, used_ns, &stat);
    }
}

/* Threads that have ended may have used the time, on other CPUs than the first thread's. */
static bool is_first_threads_time(const struct tl_outsider *process, struct tl_outsider_poll *poll,
                                  uint64_t used_ns) {
    uint64_t cpu_ns = 0;
    return read_thread_time(poll, process->pid, process->pid, &cpu_ns) && cpu_ns >= used_ns;
}

/* /proc may hide the process from this user, and then it stays unnamed. */
static void offer_process(struct tl_outsider *process, struct tl_outsider_poll *poll,
                          struct tl_outside_run run) {
    char text[1024];
    struct tl_proc_stat stat;
    poll->effort_ns += TL_FILE_EFFORT_NS;
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/%u/stat", process->pid) ||
        !tl_proc_parse_stat(text, &stat))
        return;
    /* A child of the program is recorded before the poller has heard of it. */
    if (process->pid != poll->own_pid && tl_map_get(poll->recorded, (uint64_t)stat.fields[TL_STAT_PARENT]))
        return;
    snprintf(run.name, sizeof run.name, "%s", tl_proc_cut_name(text));
    if (stat.fields[TL_STAT_THREADS] > 1 || process->threads.count > 1)
        offer_threads(process, poll, &run, (size_t)stat.fields[TL_STAT_THREADS]);
    else if (stat.state == 'R' || is_first_threads_time(process, poll, run.used_ns))
        offer(process, poll, run, run.used_ns, &stat);
}

int64_t tl_outsider_read(struct tl_outsider *process, struct tl_outsider_poll *poll) {
    uint64_t cpu_ns = 0;
    poll->effort_ns += TL_CLOCK_EFFORT_NS;
    if (tl_map_get(poll->recorded, process->pid) || !tl_system_clock_read(process->clock, &cpu_ns)) return -1;
    struct tl_outside_run run = {
        .start_ns = process->read_ns, .end_ns = tl_monotonic_ns(), .pid = process->pid};
    /* A clock that has gone back is that of a new process with the same pid. */
    run.used_ns = cpu_ns < process->cpu_ns ? cpu_ns : cpu_ns - process->cpu_ns;
    process->cpu_ns = cpu_ns;
    process->read_ns = run.end_ns;
    if (run.used_ns < SHORTEST_RUN_NS) return 0;
    offer_process(process, poll, run);
    process->busy_ns = run.end_ns;
    return (int64_t)run.used_ns;
}

void tl_outsider_release(struct tl_outsider *process) {
    TL_RELEASE(&process->threads);
}
