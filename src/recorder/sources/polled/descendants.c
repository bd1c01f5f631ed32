#include "recorder/sources/polled/descendants.h"

#include "core/base/clock.h"

#include <time.h>
#include <unistd.h>

enum {
    IDLE_AFTER_NS = 250000000,
    IDLE_PER_POLL = 32,
    LISTING_PAUSE_NS = 1000000, /* for each thread or child that was listed */
};

static void add(struct tl_descendants *descendants, uint32_t pid) {
    if (tl_map_get(&descendants->known, pid) || pid == (uint32_t)getpid()) return;
    struct tl_descendant process = {.pid = pid, .ran_ns = tl_monotonic_ns()};
    if (clock_getcpuclockid((pid_t)pid, &process.clock)) return;
    struct tl_proc_stat stat;
    if (tl_proc_read_stat(&process.stat, pid, &stat)) process.start_time = stat.fields[TL_STAT_START_TIME];
    tl_map_set(&descendants->known, pid, 1);
    tl_lineage_add(descendants->lineage, pid);
    TL_PUSH(&descendants->processes, process);
}

void tl_descendants_begin(struct tl_descendants *descendants, uint32_t program, struct tl_lineage *lineage,
                          struct tl_descendant_visitor visitor) {
    *descendants = (struct tl_descendants){.visitor = visitor, .lineage = lineage};
    add(descendants, program);
}

static void list_tasks(struct tl_descendant *process, uint64_t now, tl_task_ids *children) {
    size_t before = children->count;
    process->tids.count = 0;
    tl_proc_threads(process->pid, &process->tids);
    TL_EACH (tid, &process->tids) tl_proc_children(process->pid, *tid, children);
    process->list_at_ns = now + (process->tids.count + (children->count - before) / 8) * LISTING_PAUSE_NS;
    process->may_have_forked = false;
}

/* The clock is that of whichever process has the pid now. */
static bool is_replaced(struct tl_descendant *process, uint64_t cpu_ns) {
    if (cpu_ns <= process->cpu_ns || !process->start_time) return cpu_ns < process->cpu_ns;
    struct tl_proc_stat stat;
    return !tl_proc_read_stat(&process->stat, process->pid, &stat) ||
           stat.fields[TL_STAT_START_TIME] != process->start_time;
}

/* False if it is gone. `children` may be NULL. */
static bool look_at(struct tl_descendants *descendants, struct tl_descendant *process,
                    tl_task_ids *children) {
    uint64_t cpu_ns;
    process->is_gone = !tl_system_clock_read(process->clock, &cpu_ns) || is_replaced(process, cpu_ns);
    if (process->is_gone || process->was_left) return !process->is_gone;
    bool has_run = cpu_ns > process->cpu_ns;
    descendants->cpu_ns += cpu_ns - process->cpu_ns;
    process->cpu_ns = cpu_ns;
    process->seen_ns = tl_monotonic_ns();
    if (has_run) process->ran_ns = process->seen_ns;
    process->may_have_forked |= has_run;
    if (children && process->may_have_forked && process->seen_ns >= process->list_at_ns)
        list_tasks(process, process->seen_ns, children);
    descendants->visitor.visit(descendants->visitor.context, process, has_run);
    return true;
}

static void leave(struct tl_descendants *descendants, struct tl_descendant *process) {
    if (!process->was_left) descendants->visitor.leave(descendants->visitor.context, process);
    process->was_left = true;
}

static void forget(struct tl_descendants *descendants, struct tl_descendant *process) {
    leave(descendants, process);
    tl_map_set(&descendants->known, process->pid, 0);
    tl_proc_close(&process->stat);
    TL_RELEASE(&process->tids);
    *process = descendants->processes.items[--descendants->processes.count];
}

/* Its parent may have listed it while the pid still stood for another, and may not run again. */
static bool has_passed_to_descendant(const struct tl_descendants *descendants, uint32_t pid) {
    struct tl_proc_stat stat;
    return tl_proc_read_stat(NULL, pid, &stat) &&
           tl_map_get(&descendants->known, (uint64_t)stat.fields[TL_STAT_PARENT]);
}

size_t tl_descendants_poll(struct tl_descendants *descendants) {
    uint64_t now = tl_monotonic_ns();
    tl_task_ids children = {0};
    tl_lineage_recent_roots(descendants->lineage, &children);
    size_t turns = descendants->processes.count / IDLE_PER_POLL + 1;
    size_t turn = descendants->idle_turn++ % turns;
    size_t have_run = 0;
    for (size_t i = 0;;) {
        TL_EACH (pid, &children) add(descendants, *pid);
        children.count = 0;
        if (i == descendants->processes.count) break;
        struct tl_descendant *process = &descendants->processes.items[i];
        bool rests = process->ran_ns + IDLE_AFTER_NS < now && i % turns != turn;
        if (rests || look_at(descendants, process, &children)) {
            have_run += process->ran_ns >= now;
            i++;
        } else {
            if (has_passed_to_descendant(descendants, process->pid)) TL_PUSH(&children, process->pid);
            tl_lineage_remove(descendants->lineage, process->pid);
            forget(descendants, process);
        }
    }
    TL_RELEASE(&children);
    return have_run;
}

void tl_descendants_part_with(struct tl_descendants *descendants, uint32_t pid) {
    TL_EACH (process, &descendants->processes) {
        if (process->pid != pid) continue;
        look_at(descendants, process, NULL);
        leave(descendants, process);
        return;
    }
}

void tl_descendants_end(struct tl_descendants *descendants) {
    while (descendants->processes.count) {
        look_at(descendants, &TL_LAST(&descendants->processes), NULL);
        forget(descendants, &TL_LAST(&descendants->processes));
    }
    TL_RELEASE(&descendants->processes);
    tl_map_release(&descendants->known);
}
