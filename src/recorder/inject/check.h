/* What can be learnt about a process without touching it. tl_inject_check is here too. */
#ifndef TL_RECORDER_INJECT_CHECK_H
#define TL_RECORDER_INJECT_CHECK_H

#include "core/ring/arena.h"

#include <sys/types.h>

#define TL_SHADOW_STACK_OBSTACLE "it runs with a shadow stack"

/* Why no system call may be made in its name, or NULL. */
const char *tl_inject_seccomp_obstacle(pid_t pid);
/* Why it cannot be asked to map an arena, or NULL. */
const char *tl_inject_sharing_obstacle(pid_t pid);
/* Whether the process has an agent whose recording is over. */
bool tl_inject_has_idle_agent(pid_t pid);
/* Lets the process map the arena, even if it is another user's. */
void tl_inject_share_arena(pid_t pid, const struct tl_arena_view *view);

#endif
