/* inject/ gets the agent into a process that is already running, and out again, with ptrace. The main thread
 * calls all of these, and no other waits for children meanwhile. Each call does its work on a short-lived
 * tracing thread, so the process is traced only within a call, never between two. */
#ifndef TL_RECORDER_INJECT_INJECT_H
#define TL_RECORDER_INJECT_INJECT_H

#include "core/base/error.h"
#include "core/ring/arena.h"

#include <sys/types.h>

struct tl_hooks;
struct tl_injection;
struct tl_lineage;

enum { TL_NO_ARENA = -1 };

/* Touches nothing. Each failure comes with a whole sentence for the user:
 *   -ESRCH     there is no such process, or it has ended
 *   -EPERM     no permission; names the setting
 *   -EBUSY     it is traced, or an agent in it records into another arena
 *   -ENOEXEC   it is 32-bit, or its C library or runtime is not one that the agent can live with
 *   -ENOTSUP   seccomp, a namespace or the like is in the way */
int tl_inject_check(pid_t pid, int arena_id, struct tl_error *error);
/* Whether the process has hooks that record into that arena. A forked child has its parent's. */
bool tl_inject_has_hooks(pid_t pid, int arena_id);

/* Checks as above, loads the agent, has the plans made, which may take seconds, and returns when the hooks
 * are in. On failure the process is as it was. */
int tl_inject_hooks(pid_t pid, const struct tl_arena_view *view, struct tl_hooks *hooks,
                    struct tl_error *error);

/* Restores the code of the process and its descendants, and takes the agents out. Call it after
 * tl_recording_finish or tl_arena_stop, and before tl_arena_destroy. Returns 0 also if a process has ended or
 * called exec. After a failure the hooks stay, idle, until the next attach takes them out. */
int tl_inject_detach(pid_t pid, struct tl_lineage *lineage, const struct tl_arena_view *view,
                     struct tl_error *error);

/* These inject the agent into a child that is about to exec a static program, which ignores LD_PRELOAD. Call
 * the first, let the child go or end it, and call the second. That frees `injection`, and returns when the
 * hooks are in, before the program's constructors. After a failure the program runs without them. */
int tl_inject_await_exec(pid_t pid, const struct tl_arena_view *view, struct tl_hooks *hooks,
                         struct tl_injection **out, struct tl_error *error);
int tl_inject_finish_exec(struct tl_injection *injection, struct tl_error *error);

#endif
