#include "recorder/sources/polled/outsiders.h"

#include "core/base/clock.h"
#include "recorder/sources/polled/outsider.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WARM_NS = 500 * TL_NS_PER_MS,
    LATE_NS = 25 * TL_NS_PER_MS, /* so long a time between two polls hints that the poller was starved too */
    EFFORT_DIVISOR = 100,
    MOST_SAVED_NS = 16 * TL_NS_PER_MS,
    READINGS_PER_CHECK = 32, /* of the effort that is left */
    PROBES_PER_LISTED = 4,   /* so many pids can be tried for the cost of listing one in /proc */
};

/* CPU time that a job may spend. It is earned as time passes. */
struct budget {
    int64_t saved_ns;
    uint64_t thread_ns; /* the thread's CPU clock when the budget was last charged */
};

struct process {
    struct tl_outsider outsider;
    uint64_t warm_until_ns; /* 0 unless it is among the warm ones */
};

struct tl_outsiders {
    struct tl_outsider_poll poll;
    struct tl_proc_file load;
    TL_ARRAY(struct process) processes;
    struct tl_map places; /* by pid: one more than the index */
    tl_task_ids warm;
    struct budget warm_budget, search_budget;
    uint64_t recorded_cpu_ns;
    uint64_t warm_read_ns;
    double warm_cpus; /* how many the warm processes kept busy up to then */

    size_t next;              /* where the search goes on */
    int64_t searched_surplus; /* of runnable threads, when the search last got through all processes */
    uint64_t discovered_ns;   /* every process that began before this is known; 0 before the first poll */
    uint32_t probed_pid, newest_pid;
};

static void earn(struct budget *budget, uint64_t passed_ns) {
    budget->saved_ns =
        TL_MIN(budget->saved_ns + (int64_t)(passed_ns / EFFORT_DIVISOR), (int64_t)MOST_SAVED_NS);
}

static void begin_spending(struct budget *budget) {
    tl_system_clock_read(CLOCK_THREAD_CPUTIME_ID, &budget->thread_ns);
}

/* Returns what is left. */
static int64_t charge(struct budget *budget) {
    uint64_t before_ns = budget->thread_ns;
    begin_spending(budget);
    return budget->saved_ns -= (int64_t)(budget->thread_ns - before_ns);
}

static void keep_warm(struct tl_outsiders *outsiders, struct process *process) {
    if (!process->warm_until_ns) TL_PUSH(&outsiders->warm, process->outsider.pid);
    process->warm_until_ns = tl_monotonic_ns() + WARM_NS;
}

/* A process that is found after the first poll has used all its time since the last search for new ones. */
static void add(struct tl_outsiders *outsiders, uint32_t pid) {
    struct tl_outsider outsider = {.pid = pid, .read_ns = outsiders->discovered_ns};
    if (tl_map_get(&outsiders->places, pid) || tl_map_get(outsiders->poll.recorded, pid) ||
        clock_getcpuclockid((pid_t)pid, &outsider.clock))
        return;
    if (!outsiders->discovered_ns) {
        tl_system_clock_read(outsider.clock, &outsider.cpu_ns);
        outsider.read_ns = tl_monotonic_ns();
    }
    TL_PUSH(&outsiders->processes, (struct process){.outsider = outsider});
    tl_map_set(&outsiders->places, pid, outsiders->processes.count);
    if (outsiders->discovered_ns || pid == outsiders->poll.own_pid)
        keep_warm(outsiders, &TL_LAST(&outsiders->processes));
}

/* Pids are given out in order, so a few new ones are cheaper to try than all are to list. A pid is given out
 * before its process can be found, so each is tried twice. */
static void discover(struct tl_outsiders *outsiders, uint32_t newest_pid, uint64_t now) {
    uint32_t tried = outsiders->probed_pid;
    if (outsiders->discovered_ns && newest_pid >= outsiders->newest_pid &&
        newest_pid - tried <= (outsiders->processes.count + READINGS_PER_CHECK) * PROBES_PER_LISTED) {
        while (tried < newest_pid) add(outsiders, ++tried);
        outsiders->probed_pid = outsiders->newest_pid;
    } else {
        tl_task_ids pids = {0};
        tl_proc_processes(&pids);
        TL_EACH (pid, &pids) add(outsiders, *pid);
        TL_RELEASE(&pids);
        outsiders->probed_pid = newest_pid - TL_MIN(newest_pid, (uint32_t)READINGS_PER_CHECK);
    }
    outsiders->newest_pid = newest_pid;
    outsiders->discovered_ns = now;
}

static void forget(struct tl_outsiders *outsiders, struct process *process) {
    uint32_t pid = process->outsider.pid;
    tl_outsider_release(&process->outsider);
    *process = outsiders->processes.items[--outsiders->processes.count];
    tl_map_set(&outsiders->places, process->outsider.pid, (size_t)(process - outsiders->processes.items) + 1);
    tl_map_set(&outsiders->places, pid, 0);
}

/* Reads the warm processes from that index on. Returns the CPU time that they have used. */
static uint64_t read_warm(struct tl_outsiders *outsiders, size_t first) {
    uint64_t used_ns = 0;
    size_t kept = first;
    for (size_t i = first; i < outsiders->warm.count; i++) {
        uint32_t pid = outsiders->warm.items[i];
        struct process *process = &outsiders->processes.items[tl_map_get(&outsiders->places, pid) - 1];
        int64_t grown_ns = tl_outsider_read(&process->outsider, &outsiders->poll);
        if (grown_ns > 0 || pid == outsiders->poll.own_pid) keep_warm(outsiders, process);
        used_ns += (uint64_t)TL_MAX(grown_ns, 0);
        if (grown_ns < 0)
            forget(outsiders, process);
        else if (process->outsider.read_ns < process->warm_until_ns)
            outsiders->warm.items[kept++] = pid;
        else
            process->warm_until_ns = 0;
    }
    outsiders->warm.count = kept;
    return used_ns;
}

static void follow_warm(struct tl_outsiders *outsiders, uint64_t now) {
    if (outsiders->warm_budget.saved_ns <= 0) return;
    begin_spending(&outsiders->warm_budget);
    outsiders->warm_cpus =
        (double)read_warm(outsiders, 0) / (double)TL_MAX(now - outsiders->warm_read_ns, 1U);
    outsiders->warm_read_ns = now;
    charge(&outsiders->warm_budget);
}

/* Goes on through the processes that are not warm, once round at most. A surplus that an earlier search could
 * not explain, such as the program's own waiting threads, may spend only half of the savings. The rest is
 * kept for finding a newcomer at once. */
static void search(struct tl_outsiders *outsiders, int64_t surplus, uint32_t newest_pid, uint64_t now) {
    struct budget *budget = &outsiders->search_budget;
    int64_t reserve_ns = surplus > outsiders->searched_surplus ? 0 : MOST_SAVED_NS / 2;
    if (budget->saved_ns <= reserve_ns) return;
    begin_spending(budget);
    size_t known = outsiders->warm.count;
    discover(outsiders, newest_pid, now);
    read_warm(outsiders, known);
    for (size_t left = outsiders->processes.count; left; left--) {
        if (outsiders->next >= outsiders->processes.count) outsiders->next = 0;
        struct process *process = &outsiders->processes.items[outsiders->next];
        int64_t grown_ns =
            process->warm_until_ns ? 0 : tl_outsider_read(&process->outsider, &outsiders->poll);
        if (grown_ns > 0) keep_warm(outsiders, process);
        if (grown_ns < 0)
            forget(outsiders, process);
        else
            outsiders->next++;
        if ((grown_ns > 0 || left % READINGS_PER_CHECK == 0) && charge(budget) <= reserve_ns) return;
    }
    charge(budget);
    outsiders->searched_surplus = surplus;
}

void tl_outsiders_poll(struct tl_outsiders *outsiders, uint64_t recorded_cpu_ns) {
    char text[128];
    tl_proc_read(&outsiders->load, text, sizeof text, "/proc/loadavg");
    struct tl_proc_load load = tl_proc_parse_load(text);
    uint64_t now = tl_monotonic_ns(), passed_ns = TL_MAX(now - outsiders->poll.last_ns, 1U);
    if (outsiders->discovered_ns) {
        earn(&outsiders->warm_budget, passed_ns);
        earn(&outsiders->search_budget, passed_ns);
        follow_warm(outsiders, now);
        double recorded_cpus = (double)(recorded_cpu_ns - outsiders->recorded_cpu_ns) / (double)passed_ns;
        /* This thread is one of the runnable ones. */
        int64_t surplus = load.runnable - 1 - (int64_t)(recorded_cpus + outsiders->warm_cpus + 0.5);
        if (surplus > 0 || passed_ns > LATE_NS) {
            search(outsiders, surplus, load.newest_pid, now);
        } else {
            outsiders->poll.quiet_ns = now;
            outsiders->searched_surplus = 0;
        }
    } else {
        discover(outsiders, load.newest_pid, now);
        outsiders->poll.quiet_ns = outsiders->warm_read_ns = now;
    }
    outsiders->poll.last_ns = now;
    outsiders->recorded_cpu_ns = recorded_cpu_ns;
    tl_contention_log_settle(outsiders->poll.log);
}

/* CPU clocks go by the pids of our own namespace. */
static bool proc_has_our_pids(void) {
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

struct tl_outsiders *tl_outsiders_new(struct tl_contention_log *log, const struct tl_map *recorded) {
    if (!log || !proc_has_our_pids()) return NULL;
    struct tl_outsiders *outsiders = TL_NEW(struct tl_outsiders);
    outsiders->poll =
        (struct tl_outsider_poll){.log = log, .recorded = recorded, .own_pid = (uint32_t)getpid()};
    outsiders->warm_budget.saved_ns = outsiders->search_budget.saved_ns = MOST_SAVED_NS;
    return outsiders;
}

void tl_outsiders_free(struct tl_outsiders *outsiders) {
    TL_EACH (process, &outsiders->processes) tl_outsider_release(&process->outsider);
    TL_RELEASE(&outsiders->processes);
    TL_RELEASE(&outsiders->warm);
    tl_map_release(&outsiders->places);
    tl_proc_close(&outsiders->load);
    tl_free(outsiders);
}
