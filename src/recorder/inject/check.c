#include "recorder/inject/check.h"

#include "core/base/text.h"
#include "core/ring/reader.h"
#include "recorder/inject/inject.h"
#include "recorder/inject/injected_agent.h"
#include "recorder/preload/guest_libraries.h"
#include "recorder/preload/program.h"
#include "recorder/system/proc.h"
#include "recorder/system/ptrace_access.h"
#include "recorder/system/sandbox.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_SIZE = 16384 };

static pid_t live_thread(pid_t pid) {
    return (pid_t)tl_proc_live_thread((uint32_t)pid);
}

/* The greatest of its threads' numbers. */
static int64_t most_in_status(pid_t pid, const char *label) {
    char status[STATUS_SIZE];
    int64_t most = 0;
    tl_task_ids tids = {0};
    tl_proc_threads((uint32_t)pid, &tids);
    TL_EACH (tid, &tids) {
        tl_proc_read(NULL, status, sizeof status, "/proc/%d/task/%u/status", pid, *tid);
        most = TL_MAX(most, tl_proc_labelled(status, label));
    }
    TL_RELEASE(&tids);
    return most;
}

/* Filters that we have too, such as a container's, have been tried out. */
const char *tl_inject_seccomp_obstacle(pid_t pid) {
    int64_t mode = most_in_status(pid, "Seccomp:");
    if (tl_sandbox_kills(TL_FOR_GUESTS))
        return "the recorder's seccomp filter forbids sharing memory with it";
    if (mode && tl_sandbox_kills(TL_FOR_BARRIERS)) return "its seccomp filter might kill it for membarrier";
    if (!mode || (mode == most_in_status(getpid(), "Seccomp:") &&
                  most_in_status(pid, "Seccomp_filters:") <= most_in_status(getpid(), "Seccomp_filters:")))
        return NULL;
    return "its seccomp filter might kill it for the agent's system calls";
}

struct agent_survey {
    bool is_readable, has_idle, has_preloaded;
    bool has_recording; /* into another arena */
    bool has_own_hooks;
};

static struct agent_survey find_agents(pid_t tid, int arena_id) {
    struct tl_tracee tracee = {0};
    struct agent_survey survey = {.is_readable = tl_tracee_open(&tracee, tid)};
    tl_code_mappings mappings = tl_code_mappings_read(tid);
    tl_injected_agents agents = tl_injected_agents_find(&tracee, &mappings);
    TL_EACH (agent, &agents) {
        const struct tl_agent_control *control = &agent->control;
        if (!tl_injected_agent_is_recording(&tracee, agent))
            survey.has_idle = true;
        else if (control->arena_id != arena_id)
            survey.has_recording = true;
        else
            survey.has_own_hooks |= control->step == TL_STEP_COMMIT && !control->result;
    }
    TL_EACH (mapping, &mappings) {
        bool is_preloaded = tl_starts_with(tl_basename(mapping->path), TL_AGENT_FILE);
        TL_EACH (agent, &agents) is_preloaded &= mapping->start - agent->control.start >= agent->control.size;
        survey.has_preloaded |= is_preloaded;
    }
    tl_injected_agents_release(&agents);
    tl_code_mappings_release(&mappings);
    tl_tracee_release(&tracee);
    return survey;
}

bool tl_inject_has_idle_agent(pid_t pid) {
    return find_agents(live_thread(pid), TL_NO_ARENA).has_idle;
}

bool tl_inject_has_hooks(pid_t pid, int arena_id) {
    return find_agents(live_thread(pid), arena_id).has_own_hooks;
}

static bool shares_namespace(pid_t tid, const char *kind) {
    char *theirs = tl_format("/proc/%d/ns/%s", tid, kind);
    char *ours = tl_format("/proc/self/ns/%s", kind);
    struct stat their, our;
    bool shares = stat(ours, &our) || stat(theirs, &their) || their.st_ino == our.st_ino;
    tl_free(theirs);
    tl_free(ours);
    return shares;
}

const char *tl_inject_sharing_obstacle(pid_t pid) {
    pid_t tid = live_thread(pid);
    if (!shares_namespace(tid, "ipc") || !shares_namespace(tid, "pid"))
        return "it is in another IPC or pid namespace; run tickline inside its container";
    return tl_inject_seccomp_obstacle(pid);
}

static const char *surroundings_obstacle(pid_t pid, pid_t tid) {
    char status[STATUS_SIZE];
    tl_proc_read(NULL, status, sizeof status, "/proc/%d/status", tid);
    if (strstr(status, "\nx86_Thread_features:\tshstk")) return TL_SHADOW_STACK_OBSTACLE;
    return tl_inject_sharing_obstacle(pid);
}

static int refuse_permission(pid_t pid, struct tl_error *error) {
    char *advice = tl_tracing_advice(0);
    tl_describe(error, "cannot hook process %d: no permission to trace it; %s", pid, advice);
    tl_free(advice);
    return -EPERM;
}

int tl_inject_check(pid_t pid, int arena_id, struct tl_error *error) {
    pid_t tid = live_thread(pid);
    struct agent_survey agents = find_agents(tid, arena_id);
    /* This comes second, as a process that has just ended cannot be read either. */
    if (tl_thread_has_ended(tid))
        return TL_FAIL(error, ESRCH, "cannot hook process %d: there is none, or it has ended", pid);
    if (!agents.is_readable || tl_sandbox_kills(TL_FOR_TRACING)) return refuse_permission(pid, error);
    int64_t tracer = most_in_status(pid, "TracerPid:");
    if (tracer) {
        char name[TL_NAME_SIZE + 1];
        tl_proc_read(NULL, name, sizeof name, "/proc/%d/comm", (int)tracer);
        return TL_FAIL(error, EBUSY, "cannot hook process %d: it is already traced by %.*s (%d)", pid,
                       (int)strcspn(name, "\n"), name, (int)tracer);
    }
    if (agents.has_recording)
        return TL_FAIL(error, EBUSY, "cannot hook process %d: another tickline is recording it", pid);
    if (agents.has_preloaded)
        return TL_FAIL(error, EBUSY, "cannot hook process %d: tickline has launched it, with hooks that stay",
                       pid);
    char *program = tl_format("/proc/%d/exe", tid);
    const char *obstacle = tl_program_injection_obstacle(program);
    tl_free(program);
    if (obstacle) return TL_FAIL(error, ENOEXEC, "cannot hook process %d: it %s", pid, obstacle);
    obstacle = surroundings_obstacle(pid, tid);
    return obstacle ? TL_FAIL(error, ENOTSUP, "cannot hook process %d: %s", pid, obstacle) : 0;
}

void tl_inject_share_arena(pid_t pid, const struct tl_arena_view *view) {
    char status[STATUS_SIZE];
    int64_t users[2] = {0}; /* the real one and the effective one */
    tl_proc_read(NULL, status, sizeof status, "/proc/%d/status", live_thread(pid));
    const char *line = strstr(status, "\nUid:");
    if (!line) return;
    tl_proc_numbers(line + strlen("\nUid:"), users, TL_COUNT(users));
    tl_arena_give(view, (uid_t)users[1]);
}
