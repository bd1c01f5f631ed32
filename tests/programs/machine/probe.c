/* usage: probe NAME. Tries one thing that a processor, a kernel or a container may lack, with no code of
 * tickline's. Ends with 0 if it is allowed, and with 77 if not. */
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { REFUSED = 77 };

static bool opens_event(unsigned type, unsigned config, bool sees_kernel, pid_t pid) {
    struct perf_event_attr event = {.type = type,
                                    .size = sizeof event,
                                    .config = config,
                                    .disabled = 1,
                                    .exclude_kernel = !sees_kernel,
                                    .exclude_hv = 1};
    return syscall(SYS_perf_event_open, &event, pid, pid < 0 ? sched_getcpu() : -1, -1, 0) >= 0;
}

static bool perf(void) {
    return opens_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, false, 0);
}

static bool perf_kernel(void) {
    return opens_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, true, 0);
}

static bool perf_system(void) {
    return opens_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, false, -1);
}

static bool perf_cycles(void) {
    return opens_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false, 0);
}

static bool cpu_timer(void) {
    timer_t timer;
    return !timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer);
}

/* Yama may let a process trace its descendants and no others. */
static bool can_trace(bool from_sibling) {
    pid_t sleeper = fork();
    if (!sleeper) _exit(pause());
    if (sleeper < 0) _exit(1);
    int status = 1;
    if (!from_sibling) {
        status = ptrace(PTRACE_SEIZE, sleeper, NULL, NULL) != 0;
    } else {
        pid_t tracer = fork();
        if (!tracer) _exit(ptrace(PTRACE_SEIZE, sleeper, NULL, NULL) != 0);
        waitpid(tracer, &status, 0);
    }
    kill(sleeper, SIGKILL);
    waitpid(sleeper, NULL, 0);
    return !status;
}

static bool trace_child(void) {
    return can_trace(false);
}

static bool trace_sibling(void) {
    return can_trace(true);
}

static bool seccomp(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
           !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow});
}

static bool rseq(void) {
    return __rseq_size;
}

static bool vectors(void) {
#ifdef __aarch64__
    return true;
#else
    return __builtin_cpu_supports("avx");
#endif
}

static bool widest_vectors(void) {
#ifdef __aarch64__
    return getauxval(AT_HWCAP) & HWCAP_SVE;
#else
    return __builtin_cpu_supports("avx512f");
#endif
}

static bool nothing(void) {
    return true;
}

static void *count(void *counter) {
    ++*(int *)counter;
    return NULL;
}

/* ThreadSanitizer must report this. */
static bool race(void) {
    static int counter;
    pthread_t thread;
    if (pthread_create(&thread, NULL, count, &counter)) return false;
    usleep(10000);
    count(&counter);
    return !pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
#define PROBE(name)                                                                                          \
    if (argc == 2 && !strcmp(argv[1], #name)) return name() ? 0 : REFUSED
    PROBE(perf);
    PROBE(perf_kernel);
    PROBE(perf_system);
    PROBE(perf_cycles);
    PROBE(cpu_timer);
    PROBE(trace_child);
    PROBE(trace_sibling);
    PROBE(seccomp);
    PROBE(rseq);
    PROBE(vectors);
    PROBE(widest_vectors);
    PROBE(nothing);
    PROBE(race);
    return 2;
}
