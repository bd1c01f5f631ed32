#include "recorder/sources/perf/following.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "recorder/system/descriptors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_LISTINGS = 4,       /* each listing finds the threads that began during the one before */
    SPARE_DESCRIPTORS = 512, /* for mapped files and /proc */
};

static size_t descriptors_to_spend(void) {
    struct rlimit limit;
    tl_descriptors_make_room(SIZE_MAX);
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur - TL_MIN(SPARE_DESCRIPTORS, limit.rlim_cur / 2);
}

static void close_after(struct tl_following *following, size_t count) {
    while (following->fds.count > count) close(following->fds.items[--following->fds.count]);
}

static bool needs_event(const struct tl_following *following, const struct tl_perf *perf,
                        const struct tl_perf_ring *ring) {
    return ring >= perf->rings.items + following->first_ring && tl_perf_is_for_threads(perf, ring);
}

static int follow(struct tl_following *following, const struct tl_perf *perf, struct tl_task task,
                  size_t most_descriptors) {
    size_t before = following->fds.count;
    TL_EACH (ring, &perf->rings) {
        if (!needs_event(following, perf, ring)) continue;
        int fd = following->fds.count + perf->rings.count < most_descriptors
                     ? tl_perf_open_thread(perf, ring, task.tid)
                     : -EMFILE;
        if (fd < 0) {
            close_after(following, before);
            return fd;
        }
        TL_PUSH(&following->fds, fd);
    }
    TL_PUSH(&following->tasks, task);
    return 0;
}

static void add_clock(struct tl_following *following, uint32_t pid) {
    struct tl_process_clock clock = {.pid = pid};
    if (!clock_getcpuclockid((pid_t)pid, &clock.id)) TL_PUSH(&following->clocks, clock);
}

static int busiest_first(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_task *)right)->cpu_ticks, ((const struct tl_task *)left)->cpu_ticks);
}

/* Opens events for the threads that are not in `seen`. Returns how many there were. */
static size_t follow_new(struct tl_following *following, const struct tl_perf *perf, struct tl_map *seen,
                         size_t most_descriptors) {
    tl_tasks tasks = {0};
    tl_proc_tree_threads(perf->options.pid, &tasks);
    if (!seen->count && (tasks.count + 1) * perf->rings.count >= most_descriptors) {
        TL_EACH (task, &tasks) tl_proc_read_task(task);
        TL_SORT(&tasks, busiest_first);
    }
    size_t before = seen->count;
    TL_EACH (task, &tasks) {
        if (tl_map_get(seen, task->tid)) continue;
        tl_map_set(seen, task->tid, 1);
        int result = follow(following, perf, *task, most_descriptors);
        if (task->tid == task->pid) add_clock(following, task->pid);
        if (!result || result == -ESRCH) continue;
        following->left_out++;
        following->refusal = -result;
    }
    TL_RELEASE(&tasks);
    return seen->count - before;
}

int tl_following_open(struct tl_following *following, struct tl_perf *perf) {
    size_t most_descriptors = descriptors_to_spend();
    struct tl_map seen = {0};
    follow_new(following, perf, &seen, most_descriptors);
    /* A thread that only a later listing finds may have inherited all of its parent's events, some or none.
     * It gets its own too, and the rings drop the duplicate records. */
    for (int listings = 1; listings < MOST_LISTINGS && follow_new(following, perf, &seen, most_descriptors);
         listings++)
        perf->has_duplicates = true;
    tl_map_release(&seen);
    return following->tasks.count ? 0 : -following->refusal;
}

/* Returns false if the task has ended. */
static bool read_live_task(struct tl_task *task) {
    return tl_proc_read_task(task) && !strchr("ZX", task->state);
}

static bool find_thread(void *task, struct tl_perf_record *record) {
    struct tl_task found = *(const struct tl_task *)task;
    if (!read_live_task(&found)) return false;
    record->kind = found.state == 'R' ? TL_PERF_FOUND_RUNNING : TL_PERF_FOUND_BLOCKED;
    record->pid = found.pid;
    record->tid = found.tid;
    return true;
}

void tl_following_start(struct tl_following *following, const struct tl_perf *perf,
                        struct tl_intake *intake) {
    const int *fd = following->fds.items;
    TL_EACH (task, &following->tasks) {
        TL_EACH (ring, &perf->rings)
            if (needs_event(following, perf, ring)) tl_perf_connect(*fd++, ring);
        tl_intake_observe(intake, find_thread, task);
    }
    TL_EACH (clock, &following->clocks) tl_system_clock_read(clock->id, &clock->start_ns);
}

uint64_t tl_following_cpu_ns(const struct tl_following *following) {
    if (following->left_out) return 0;
    uint64_t used_ns = 0;
    TL_EACH (clock, &following->clocks) {
        uint64_t now_ns;
        if (!tl_system_clock_read(clock->id, &now_ns)) continue;
        /* Freeing a process's memory takes CPU time after its last record. */
        struct tl_task first = {.pid = clock->pid, .tid = clock->pid};
        if (read_live_task(&first)) used_ns += now_ns - TL_MIN(now_ns, clock->start_ns);
    }
    return used_ns;
}

void tl_following_warn(const struct tl_following *following, struct tl_sink *sink) {
    if (!following->left_out) return;
    size_t all = following->left_out + following->tasks.count;
    char *cause =
        following->refusal == EMFILE
            ? tl_format("as descriptors ran out and the busiest threads came first; raise ulimit -Hn to %zu",
                        (all + 1) * (following->fds.count / following->tasks.count) + SPARE_DESCRIPTORS)
            : tl_format("as perf_event_open refused them (%s)", strerror(following->refusal));
    char *text =
        tl_format("%zu of %zu threads have no samples or switches, %s", following->left_out, all, cause);
    tl_sink_warn(sink, text);
    tl_free(text);
    tl_free(cause);
}

void tl_following_close(struct tl_following *following) {
    close_after(following, 0);
    TL_RELEASE(&following->fds);
    TL_RELEASE(&following->clocks);
    TL_RELEASE(&following->tasks);
}
