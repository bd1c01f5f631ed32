#include "recorder/sources/perf/census.h"

#include "core/base/clock.h"
#include "core/base/text.h"

enum { HAS_RECORDS = 1, WITHOUT_RECORDS, EXITING = 4 };

void tl_census_start(struct tl_census *census, const struct tl_following *following) {
    *census = (struct tl_census){.lock = PTHREAD_MUTEX_INITIALIZER};
    TL_EACH (clock, &following->clocks) tl_map_set(&census->processes, clock->pid, HAS_RECORDS);
}

void tl_census_note(struct tl_census *census, const tl_perf_records *records) {
    pthread_mutex_lock(&census->lock);
    TL_EACH (record, records) {
        if (record->kind == TL_PERF_RESUMED || record->kind == TL_PERF_SAMPLE)
            tl_map_set(&census->processes, record->pid, HAS_RECORDS);
        if (record->kind == TL_PERF_EXIT && record->tid == record->pid)
            tl_map_set(&census->processes, record->pid, 0);
    }
    pthread_mutex_unlock(&census->lock);
}

static bool has_run_and_lives(uint32_t pid) {
    char text[1024];
    struct tl_proc_stat stat;
    clockid_t clock = 0;
    uint64_t used_ns = 0;
    return !clock_getcpuclockid((pid_t)pid, &clock) && tl_system_clock_read(clock, &used_ns) && used_ns &&
           tl_proc_read(NULL, text, sizeof text, "/proc/%u/stat", pid) && tl_proc_parse_stat(text, &stat) &&
           !(stat.fields[TL_STAT_FLAGS] & EXITING);
}

void tl_census_take(struct tl_census *census, uint32_t pid) {
    tl_tasks family = {0};
    tl_proc_tree_threads(pid, &family);
    TL_EACH (task, &family) {
        if (task->tid != task->pid) continue;
        pthread_mutex_lock(&census->lock);
        if (!tl_map_get(&census->processes, task->pid) && has_run_and_lives(task->pid))
            tl_map_set(&census->processes, task->pid, WITHOUT_RECORDS);
        pthread_mutex_unlock(&census->lock);
    }
    TL_RELEASE(&family);
}

void tl_census_warn(const struct tl_census *census, struct tl_sink *sink) {
    uint64_t count = 0, example = 0;
    for (size_t i = 0; i < census->processes.capacity; i++) {
        if (census->processes.entries[i].value != WITHOUT_RECORDS) continue;
        example = census->processes.entries[i].key;
        count++;
    }
    if (!count) return;
    char *others = count > 1 ? tl_format(" and %u more have", (unsigned)count - 1) : tl_strdup(" has");
    char *text = tl_format("process %u%s no samples or switches, as a fork was under way during the attach",
                           (unsigned)example, others);
    tl_sink_warn(sink, text);
    tl_free(text);
    tl_free(others);
}

void tl_census_release(struct tl_census *census) {
    tl_map_release(&census->processes);
}
