/* Gets the agent into a process that is already running, and out again. One thread calls all of these, and
 * no other waits for children meanwhile. The process is traced only within a call, never between two. */
#ifndef TL_RECORDER_INJECT_INJECT_H
#define TL_RECORDER_INJECT_INJECT_H

#include "base/error.h"
#include "ring/arena.h"

#include <sys/types.h>

struct tl_hooks;
struct tl_injection;

/* Touches nothing. Each failure comes with a whole sentence for the user:
 *   -ESRCH     there is no such process, or it has ended
 *   -EPERM     no permission; names the setting
 *   -EBUSY     it is traced, or another recorder's agent is in it
 *   -ENOEXEC   it is 32-bit, or its C library or runtime is not one that the agent can live with
 *   -ENOTSUP   seccomp, a namespace or the like is in the way */
int tl_inject_check(pid_t pid, struct tl_error *error);

/* The first checks as above, loads the agent and has the plans made, which may take seconds. The second
 * returns when the hooks are in. Rings need no draining meanwhile. On failure the process is as it was, and
 * the injection NULL. */
int tl_inject_prepare(pid_t pid, const struct tl_arena_view *view, struct tl_hooks *hooks,
                      struct tl_injection **out, struct tl_error *error);
int tl_inject_commit(struct tl_injection **injection, struct tl_error *error);

/* Restores the code, takes the agent out and frees `injection`. Call it after tl_recording_finish or
 * tl_arena_stop, and before tl_arena_destroy. Returns 0 also if the process has ended or called exec. After a
 * failure the hooks stay, idle, until the next attach takes them out. */
int tl_inject_detach(struct tl_injection *injection, struct tl_error *error);

/* The same means for a child that is about to exec a static program, which no preloading reaches. Call the
 * first, let the child go or end it, and call the second. That frees `injection`, and returns when the hooks
 * are in, before the program's constructors; after a failure the program runs without them. */
int tl_inject_await_exec(pid_t pid, const struct tl_arena_view *view, struct tl_hooks *hooks,
                         struct tl_injection **out, struct tl_error *error);
int tl_inject_finish_exec(struct tl_injection *injection, struct tl_error *error);

#endif
