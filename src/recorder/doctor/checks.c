#include "recorder/doctor/checks.h"

#include "core/base/text.h"
#include "core/ring/reader.h"
#include "recorder/sources/perf/perf.h"
#include "recorder/sources/perf/sampler.h"
#include "recorder/sources/timers/timers.h"
#include "recorder/system/perf_access.h"
#include "recorder/system/proc.h"
#include "recorder/system/ptrace_access.h"
#include "recorder/system/sandbox.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/wait.h>
#include <unistd.h>

static struct tl_finding yes(const char *detail) {
    return (struct tl_finding){true, tl_strdup(detail), NULL};
}

static struct tl_finding no(const char *detail, const char *advice) {
    return (struct tl_finding){false, tl_strdup(detail), tl_strdup(advice)};
}

static struct tl_finding try_shared_memory(void) {
    struct tl_arena_view view;
    struct tl_error error;
    if (tl_sandbox_kills(TL_FOR_GUESTS))
        return (struct tl_finding){
            false, tl_strdup("there can be no hooks or zones"),
            tl_format("allow %s in the seccomp filter", tl_sandbox_kills(TL_FOR_GUESTS))};
    if (tl_arena_create(TL_CLOCK_MONOTONIC, false, &view, &error))
        return no(error.message, "raise kernel.shmmax, kernel.shmall, kernel.shmmni or ulimit -v");
    tl_arena_destroy(&view);
    return yes("events outlive a crash of the program");
}

static struct tl_finding try_clock(void) {
    if (tl_clock_choose() == TL_CLOCK_CYCLES) return yes("events are stamped with the cycle counter");
    return no("events are stamped with CLOCK_MONOTONIC, which costs more",
              "make tsc the kernel's clock source, and leave TICKLINE_CLOCK unset");
}

static struct tl_finding try_rseq(void) {
    if (__rseq_size) return yes("an event needs no system call");
    return no("every event costs system calls",
              "use Linux 4.18 or later, allow rseq in the seccomp filter, and leave glibc.pthread.rseq on");
}

static struct tl_finding try_perf(enum tl_perf_use use, const char *gain, const char *loss) {
    int refusal = tl_perf_try(use);
    if (!refusal) return yes(gain);
    return (struct tl_finding){false, tl_format("%s (%s)", loss, strerror(refusal)),
                               tl_perf_advice(use, refusal)};
}

/* Opens perf events as record does, but on ourselves, and never switches them on. */
static struct tl_perf *open_perf(bool whole_system) {
    return tl_perf_open(&(struct tl_perf_options){(uint32_t)getpid(), TL_NS_PER_S / TL_DEFAULT_SAMPLE_HZ,
                                                  whole_system, false});
}

static struct tl_finding try_rings(bool whole_system, const char *gain, const char *loss) {
    struct tl_perf *perf = open_perf(whole_system);
    char *obstacle = tl_perf_obstacle(perf);
    struct tl_finding finding =
        perf->refusal
            ? (struct tl_finding){false, tl_format("%s, so %s", obstacle, loss), tl_perf_remedy(perf)}
            : yes(gain);
    tl_free(obstacle);
    tl_perf_close(perf);
    return finding;
}

static struct tl_finding try_sampling(void) {
    return try_rings(false, "perf events sample any program, and time each context switch",
                     "timers and /proc stand in");
}

static struct tl_finding try_timers(void) {
    timer_t timer;
    char from = 0;
    char to = 0;
    if (tl_sandbox_kills(TL_FOR_TIMERS) ||
        timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer))
        return no("no CPU timer can be made",
                  "raise ulimit -i, and allow timer_create in the seccomp filter");
    timer_delete(timer);
    if (tl_proc_copy((uint32_t)getpid(), (uintptr_t)&from, &to, 1) != 1)
        return no("samples by timer have no callers", "allow process_vm_readv in the seccomp filter");
    if (tl_timers_obstacle()) return no(tl_timers_obstacle(), "allow perf events");
    return yes("they sample dynamic programs where perf events are refused");
}

static struct tl_finding try_kernel_stacks(void) {
    struct tl_finding finding = try_perf(TL_PERF_KERNEL_STACKS, "samples show what the kernel was doing",
                                         "time in the kernel is not broken down");
    char text[4096];
    tl_proc_read(NULL, text, sizeof text, "/proc/kallsyms");
    if (!finding.works || strstr(text, "\nf")) return finding;
    tl_free(finding.detail);
    return no("the kernel can be sampled, but hides its functions' addresses",
              "run sudo sysctl kernel.kptr_restrict=0");
}

static struct tl_finding try_whole_system(void) {
    return try_rings(true, "the whole system can be sampled", "only the recorded program can be sampled");
}

static struct tl_finding try_hardware(void) {
    return try_perf(TL_PERF_HARDWARE, "the processor's cycles can be counted",
                    "the processor's cycles cannot be counted");
}

static pid_t start_sleeper(void) {
    pid_t pid = fork();
    if (pid) return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pause();
    _exit(0);
}

static void end_sleeper(pid_t pid) {
    if (pid < 0) return;
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static struct tl_finding no_tracing(const char *detail, int highest_scope) {
    return (struct tl_finding){false, tl_strdup(detail), tl_tracing_advice(highest_scope)};
}

static struct tl_finding try_blocked_stacks(void) {
    char text[256] = "";
    pid_t sleeper = start_sleeper();
    bool works = tl_proc_read(NULL, text, sizeof text, "/proc/%d/syscall", sleeper) &&
                 tl_proc_copy((uint32_t)sleeper, (uintptr_t)text, text, 1) == 1;
    end_sleeper(sleeper);
    return works ? yes("a waiting thread's stack is read without waking it")
                 : no_tracing("waits have no stacks", 1);
}

/* The tracer is a sibling of its target, since Yama may let a process trace just its descendants. */
static struct tl_finding try_attaching(void) {
    pid_t sleeper = start_sleeper();
    pid_t tracer = fork();
    if (!tracer) _exit(tl_sandbox_kills(TL_FOR_TRACING) || ptrace(PTRACE_SEIZE, sleeper, NULL, NULL) != 0);
    int status = 1;
    if (tracer > 0) waitpid(tracer, &status, 0);
    end_sleeper(sleeper);
    return status ? no_tracing("record -p may only sample, with no hooks, zones or stacks of waits", 0)
                  : yes("record -p can hook your running processes");
}

static struct tl_finding try_locked_memory(void) {
    static const char advice[] = "raise ulimit -l or kernel.perf_event_mlock_kb";
    struct tl_perf *perf = open_perf(false);
    struct tl_finding finding;
    if (perf->refusal == ENOBUFS)
        finding = no("there is no room for sample buffers", advice);
    else if (perf->refusal)
        finding = yes("none is needed without perf events");
    else if (tl_perf_is_cramped(perf))
        finding =
            no("there is little room for sample buffers, so deep stacks are cut and samples may be lost",
               advice);
    else
        finding = (struct tl_finding){true,
                                      tl_format("sample buffers take %zu KiB on %zu CPUs",
                                                tl_perf_locked_bytes(perf) >> 10, tl_cpus_count(&perf->cpus)),
                                      NULL};
    tl_perf_close(perf);
    return finding;
}

const struct tl_doctor_check tl_doctor_checks[] = {
    {"shared memory", try_shared_memory},
    {"fast clock", try_clock},
    {"rseq", try_rseq},
    {"sampling", try_sampling},
    {"CPU timers", try_timers},
    {"locked memory", try_locked_memory},
    {"kernel stacks", try_kernel_stacks},
    {"--all", try_whole_system},
    {"blocked stacks", try_blocked_stacks},
    {"attaching", try_attaching},
    {"hardware counters", try_hardware},
    {0},
};
