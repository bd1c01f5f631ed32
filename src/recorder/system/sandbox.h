/* Finds the system calls that are fatal under a seccomp filter that the recorder was started with. The
 * program inherits that filter. */
#ifndef TL_RECORDER_SYSTEM_SANDBOX_H
#define TL_RECORDER_SYSTEM_SANDBOX_H

/* What system calls are for. */
enum tl_sandbox_use {
    TL_FOR_GUESTS, /* all that the agent and libtickline cannot do without */
    TL_FOR_COPYING,
    TL_FOR_BARRIERS,
    TL_FOR_DESCRIPTORS,
    TL_FOR_PEERS,
    TL_FOR_TIMERS,
    TL_FOR_PERF,
    TL_FOR_TRACING,
    TL_FOR_SCHEDULING,
    TL_SANDBOX_USES
};

/* The name of a fatal system call with that use, or NULL. The first call may fork, so make it before any
 * thread starts. */
const char *tl_sandbox_kills(enum tl_sandbox_use use);

#endif
