/* Works on another process in as many short holds as it takes. A hold is a time for which ptrace has all its
 * threads stopped. */
#ifndef TL_RECORDER_INJECT_PTRACE_SESSION_H
#define TL_RECORDER_INJECT_PTRACE_SESSION_H

#include "recorder/inject/injected_agent.h"

/* Set the pid, and zero the rest. */
struct tl_ptrace_session {
    struct tl_tracee tracee;
    bool stays_held;           /* between holds, as a program that has not begun must */
    const char *obstacle;      /* why the last hold gave -EAGAIN */
    tl_injected_agents agents; /* as the hold began */
    bool has_writable_code;    /* also as the hold began */
};

/* Holds the threads, with the trampoline in place, for `work`. While that gives -EAGAIN it lets them run and
 * tries again, for about `patience_ms` in all. */
int tl_ptrace_session_hold(struct tl_ptrace_session *session, long patience_ms, int (*work)(void *context),
                           void *context);
/* Has the agent take one step of core/protocol/injection.h, and notes what may be in its way. */
int tl_ptrace_session_step(struct tl_ptrace_session *session, struct tl_injected_agent *agent,
                           enum tl_injection_step step);

/* Within a hold: reverts the patches of each agent whose recording is over, or whose control block is at
 * `own`, and unmaps what no thread will come back to. `*lingers` tells whether anything had to stay. */
int tl_ptrace_session_evict(struct tl_ptrace_session *session, uint64_t own, bool *lingers);

#endif
