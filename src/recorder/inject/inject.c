#include "recorder/inject/inject.h"

#include "core/base/clock.h"
#include "core/base/scheduling.h"
#include "core/base/syscall.h"
#include "core/ring/reader.h"
#include "recorder/inject/check.h"
#include "recorder/inject/install.h"
#include "recorder/system/lineage.h"
#include "recorder/system/proc.h"
#include "recorder/system/sandbox.h"

#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    REVERT_PATIENCE_MS = 3000,
    UNMAP_PATIENCE_MS = 60,
    WATCH_NS = 50000000,
};

struct tl_injection {
    struct tl_installation installation;
    /* Of the thread that traces. */
    pthread_t thread;
    int (*job)(struct tl_injection *injection);
    int result;
    sem_t is_following;
    bool lingers;
};

static void *do_job(void *context) {
    struct tl_injection *injection = context;
    prctl(PR_SET_TIMERSLACK, 1);
    if (!tl_sandbox_kills(TL_FOR_SCHEDULING)) tl_hurry();
    injection->result = injection->job(injection);
    return NULL;
}

static int start_job(struct tl_injection *injection, int (*job)(struct tl_injection *injection)) {
    injection->job = job;
    uint64_t signals = tl_signals_block();
    int result = -pthread_create(&injection->thread, NULL, do_job, injection);
    tl_signals_restore(signals);
    return result;
}

/* With signals blocked, so that Ctrl-Z cannot stop us while we hold the process. */
static int finish_job(struct tl_injection *injection) {
    uint64_t signals = tl_signals_block();
    for (struct timespec limit; !clock_gettime(CLOCK_REALTIME, &limit);) {
        limit.tv_sec += (limit.tv_nsec + WATCH_NS) / TL_NS_PER_S;
        limit.tv_nsec = (limit.tv_nsec + WATCH_NS) % TL_NS_PER_S;
        if (pthread_timedjoin_np(injection->thread, NULL, &limit) != ETIMEDOUT) break;
        tl_arena_bell(injection->installation.view); /* a sign of life, for an agent that waits for plans */
        /* Seizing a thread waits for an exec, which waits for its tracer to reap the threads it has ended. */
        for (siginfo_t info = {0}; !injection->installation.session.stays_held &&
                                   !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WCLONE) &&
                                   info.si_pid && info.si_code != CLD_TRAPPED;)
            waitid(P_PID, (id_t)info.si_pid, &info, WEXITED | WNOHANG | __WCLONE);
    }
    tl_signals_restore(signals);
    return injection->result;
}

static int run_job(struct tl_injection *injection, int (*job)(struct tl_injection *injection)) {
    int result = start_job(injection, job);
    return result ? result : finish_job(injection);
}

static int evict(void *context) {
    struct tl_injection *injection = context;
    struct tl_installation *installation = &injection->installation;
    return tl_ptrace_session_evict(&installation->session, installation->agent.address, &injection->lingers);
}

static int evict_wholly(void *context) {
    int result = evict(context);
    return !result && ((struct tl_injection *)context)->lingers ? -EAGAIN : result;
}

/* Threads that are merely passing through a stub are out of it a moment after the code is restored. */
static int take_out(struct tl_injection *injection) {
    struct tl_ptrace_session *session = &injection->installation.session;
    int result = tl_ptrace_session_hold(session, REVERT_PATIENCE_MS, evict, injection);
    if (!result && injection->lingers)
        tl_ptrace_session_hold(session, UNMAP_PATIENCE_MS, evict_wholly, injection);
    return result;
}

static int undo_on_failure(struct tl_injection *injection, int result) {
    struct tl_installation *installation = &injection->installation;
    const char *obstacle = installation->session.obstacle;
    if (result && result != -ETIMEDOUT && installation->agent.address) take_out(injection);
    installation->session.obstacle = obstacle;
    return result;
}

static int put_in(struct tl_injection *injection) {
    int result = tl_install_plan(&injection->installation);
    return undo_on_failure(injection, result ? result : tl_install_commit(&injection->installation));
}

static int put_in_at_start(struct tl_injection *injection) {
    struct tl_tracee *tracee = &injection->installation.session.tracee;
    int result = tl_sandbox_kills(TL_FOR_TRACING) ? -EPERM : tl_tracee_follow(tracee);
    sem_post(&injection->is_following);
    if (!result) result = tl_tracee_hold_at_start(tracee);
    if (!result) result = put_in(injection);
    tl_tracee_release(tracee);
    return result;
}

static const char *cause_of(const struct tl_injection *injection, int result) {
    switch (-result) {
    case EAGAIN: return injection->installation.session.obstacle;
    case EBUSY: return "another tickline is recording it";
    case ENOEXEC: return "it does not start as a program of glibc 2.34 or later does";
    case ENOSPC: return "its code has no spare bytes, or cannot be written";
    case ENOTSUP: return "its threads have no room for the agent's variables";
    case EPERM: return "it may not be traced, or has a tracer already";
    case EPROTONOSUPPORT: return TL_SHADOW_STACK_OBSTACLE;
    case ESRCH: return "it has ended, or has run another program";
    case ETIMEDOUT: return "a thread does not stop, as happens in a wait for a device or for a vfork child";
    default: return strerror(-result);
    }
}

static void free_injection(struct tl_injection *injection) {
    tl_injected_agent_release(&injection->installation.agent);
    tl_image_release(&injection->installation.image);
    sem_destroy(&injection->is_following);
    tl_free(injection);
}

static int new_injection(pid_t pid, const struct tl_arena_view *view, struct tl_hooks *hooks,
                         struct tl_injection **out, struct tl_error *error) {
    struct tl_injection *injection = TL_NEW(struct tl_injection);
    injection->installation =
        (struct tl_installation){.session.tracee.pid = pid, .view = view, .hooks = hooks};
    sem_init(&injection->is_following, 0, 0);
    int result = tl_image_read(&injection->installation.image, error);
    if (result) free_injection(injection);
    *out = result ? NULL : injection;
    return result;
}

int tl_inject_hooks(pid_t pid, const struct tl_arena_view *view, struct tl_hooks *hooks,
                    struct tl_error *error) {
    struct tl_injection *injection = NULL;
    int result = tl_inject_check(pid, view->id, error);
    if (!result) result = new_injection(pid, view, hooks, &injection, error);
    if (result) return result;
    tl_inject_share_arena(pid, view);
    result = run_job(injection, put_in);
    if (result) tl_describe(error, "cannot hook process %d: %s", pid, cause_of(injection, result));
    free_injection(injection);
    return result;
}

struct leaving {
    const struct tl_arena_view *view;
    int result;
    struct tl_error *error;
};

static bool leave_process(void *context, uint32_t number) {
    struct leaving *leaving = context;
    pid_t pid = (pid_t)number;
    if (!tl_inject_has_idle_agent(pid)) return false;
    struct tl_injection injection = {.installation = {.session.tracee.pid = pid, .view = leaving->view}};
    const char *cause = tl_inject_seccomp_obstacle(pid);
    int result = cause ? -ENOTSUP : run_job(&injection, take_out);
    if (result && result != -ESRCH && !leaving->result)
        leaving->result = TL_FAIL(leaving->error, -result, "the hooks stay in process %d, idle, as %s", pid,
                                  cause ? cause : cause_of(&injection, result));
    return true;
}

int tl_inject_detach(pid_t pid, struct tl_lineage *lineage, const struct tl_arena_view *view,
                     struct tl_error *error) {
    struct leaving leaving = {view, .error = error};
    tl_arena_stop(view);
    tl_lineage_walk(lineage, (uint32_t)pid, leave_process, &leaving);
    return leaving.result;
}

int tl_inject_await_exec(pid_t pid, const struct tl_arena_view *view, struct tl_hooks *hooks,
                         struct tl_injection **out, struct tl_error *error) {
    int result = new_injection(pid, view, hooks, out, error);
    if (result) return result;
    (*out)->installation.session.stays_held = true;
    result = start_job(*out, put_in_at_start);
    if (result) {
        free_injection(*out);
        *out = NULL;
        return TL_FAIL(error, -result, "cannot start a thread: %s", strerror(-result));
    }
    while (sem_wait(&(*out)->is_following)) continue;
    return 0;
}

int tl_inject_finish_exec(struct tl_injection *injection, struct tl_error *error) {
    int result = finish_job(injection);
    if (result == -ESRCH) result = 0;
    if (result)
        tl_describe(error, "the program is statically linked and gets no hooks or waits, as %s",
                    cause_of(injection, result));
    free_injection(injection);
    return result;
}
