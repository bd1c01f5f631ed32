#include "recorder/sources/polled/outsiders.h"

#include "core/base/clock.h"
#include "recorder/sources/polled/outsider.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    QUIET_PAUSE_NS = 15 * TL_NS_PER_MS,
    LATE_NS = 40 * TL_NS_PER_MS, /* so long a time between two polls hints that the poller was starved too */
    PROBES_PER_LISTED = 4,       /* so many pids can be tried for the cost of listing one in /proc */
    FEWEST_PROBES = 32,
    FEW_PROCESSES = 256, /* can be searched at the first sign of a newcomer */
};

/* A surplus of runnable threads that is this much above the usual one hints at a newcomer. */
#define RISE 0.6
/* Less than this many CPUs' worth of threads counts as none. */
#define NEXT_TO_NONE 0.5
/* The weight of each poll in the usual surplus. */
#define POLL_WEIGHT (1.0 / 16)

/* A surplus is often the program's own waiting threads, or a thread that runs for a moment. The routine
 * search deals with those, so that the urgent one has savings when a newcomer stays. */
enum job { FOLLOWING, ROUTINE_SEARCH, URGENT_SEARCH, CROWDS, JOBS };

/* Each job earns this part of the time that passes, and may save that much. */
static const struct {
    int64_t divisor, most_ns;
} budgets[JOBS] = {[FOLLOWING] = {100, 8000000},
                   [ROUTINE_SEARCH] = {400, 1000000},
                   [URGENT_SEARCH] = {200, 20000000},
                   [CROWDS] = {400, 20000000}};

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
    int64_t saved_ns[JOBS];
    uint64_t recorded_cpu_ns;
    uint64_t warm_read_ns;
    double warm_cpus; /* how many the warm processes kept busy up to then */

    size_t next; /* where the search goes on */
    double usual_surplus;
    bool has_risen, is_quiet; /* at the last poll */
    uint64_t discovered_ns;   /* every process that began before this is known; 0 before the first poll */
    uint32_t probed_pid, newest_pid;
};

/* Charges the job with the effort since the last call. Returns whether it has any savings left. */
static bool charge(struct tl_outsiders *outsiders, enum job job) {
    outsiders->saved_ns[job] -= outsiders->poll.effort_ns;
    outsiders->poll.effort_ns = 0;
    return outsiders->saved_ns[job] > 0;
}

static void keep_warm(struct tl_outsiders *outsiders, struct process *process) {
    if (!process->warm_until_ns) TL_PUSH(&outsiders->warm, process->outsider.pid);
    process->warm_until_ns = tl_monotonic_ns() + TL_WARM_NS;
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
        newest_pid - tried <= (outsiders->processes.count + FEWEST_PROBES) * PROBES_PER_LISTED) {
        outsiders->poll.effort_ns += (int64_t)(newest_pid - tried) * TL_CLOCK_EFFORT_NS / 2;
        while (tried < newest_pid) add(outsiders, ++tried);
        outsiders->probed_pid = outsiders->newest_pid;
    } else {
        tl_task_ids pids = {0};
        tl_proc_processes(&pids);
        TL_EACH (pid, &pids) add(outsiders, *pid);
        outsiders->poll.effort_ns += (int64_t)pids.count * PROBES_PER_LISTED * TL_CLOCK_EFFORT_NS / 2;
        TL_RELEASE(&pids);
        outsiders->probed_pid = newest_pid - TL_MIN(newest_pid, (uint32_t)FEWEST_PROBES);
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
    if (!charge(outsiders, FOLLOWING)) return;
    outsiders->warm_cpus =
        (double)read_warm(outsiders, 0) / (double)TL_MAX(now - outsiders->warm_read_ns, 1U);
    outsiders->warm_read_ns = now;
    charge(outsiders, FOLLOWING);
}

/* Reads the new processes, and goes on through those that are not warm. Returns whether it got once round. */
static bool search(struct tl_outsiders *outsiders, enum job job, uint32_t newest_pid, uint64_t now) {
    if (!charge(outsiders, job)) return false;
    size_t known = outsiders->warm.count;
    discover(outsiders, newest_pid, now);
    charge(outsiders, job);
    /* A build starts so many processes that reading them would leave nothing for the search. */
    if (charge(outsiders, FOLLOWING)) read_warm(outsiders, known);
    charge(outsiders, FOLLOWING);
    size_t left = outsiders->processes.count;
    for (; charge(outsiders, job) && left; left--) {
        if (outsiders->next >= outsiders->processes.count) outsiders->next = 0;
        struct process *process = &outsiders->processes.items[outsiders->next];
        int64_t grown_ns =
            process->warm_until_ns ? 0 : tl_outsider_read(&process->outsider, &outsiders->poll);
        if (grown_ns > 0) keep_warm(outsiders, process);
        if (grown_ns < 0)
            forget(outsiders, process);
        else
            outsiders->next++;
    }
    return !left;
}

/* `surplus` is the number of runnable threads that no known process accounts for. */
static void answer_surplus(struct tl_outsiders *outsiders, double surplus, uint32_t newest_pid,
                           uint64_t now) {
    bool has_risen = surplus >= outsiders->usual_surplus + RISE;
    bool is_urgent = has_risen && (outsiders->has_risen || outsiders->processes.count <= FEW_PROCESSES);
    bool is_quiet = surplus < NEXT_TO_NONE && now - outsiders->poll.last_ns <= LATE_NS;
    outsiders->usual_surplus += (surplus - outsiders->usual_surplus) * POLL_WEIGHT;
    if (is_urgent && search(outsiders, URGENT_SEARCH, newest_pid, now))
        outsiders->usual_surplus = surplus;
    else if (!is_quiet)
        search(outsiders, ROUTINE_SEARCH, newest_pid, now);
    if (is_quiet) outsiders->poll.quiet_ns = now;
    if (is_quiet) outsiders->usual_surplus /= 2;
    outsiders->has_risen = has_risen;
    outsiders->is_quiet = is_quiet && outsiders->warm_cpus < NEXT_TO_NONE / 2;
}

void tl_outsiders_poll(struct tl_outsiders *outsiders, uint64_t recorded_cpu_ns) {
    uint64_t now = tl_monotonic_ns(), passed_ns = TL_MAX(now - outsiders->poll.last_ns, 1U);
    if (outsiders->is_quiet && passed_ns < QUIET_PAUSE_NS) return;
    char text[128];
    tl_proc_read(&outsiders->load, text, sizeof text, "/proc/loadavg");
    struct tl_proc_load load = tl_proc_parse_load(text);
    for (enum job job = 0; job < JOBS; job++)
        outsiders->saved_ns[job] = TL_MIN(
            outsiders->saved_ns[job] + (int64_t)passed_ns / budgets[job].divisor, budgets[job].most_ns);
    outsiders->saved_ns[CROWDS] -= outsiders->poll.crowd_effort_ns;
    outsiders->poll.crowd_effort_ns = 0;
    outsiders->poll.may_read_crowds = outsiders->saved_ns[CROWDS] > 0;
    if (outsiders->discovered_ns) {
        follow_warm(outsiders, now);
        double recorded_cpus = (double)(recorded_cpu_ns - outsiders->recorded_cpu_ns) / (double)passed_ns;
        /* This thread is one of the runnable ones. */
        double surplus = (double)load.runnable - 1 - recorded_cpus - outsiders->warm_cpus;
        answer_surplus(outsiders, TL_MAX(surplus, 0.0), load.newest_pid, now);
    } else {
        discover(outsiders, load.newest_pid, now);
        outsiders->poll.effort_ns = 0;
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
    for (enum job job = 0; job < JOBS; job++) outsiders->saved_ns[job] = budgets[job].most_ns;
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
