/* Hides LD_PRELOAD and TICKLINE_ARENA, which bring the agent into a program, from that program, and passes
 * them on to whatever it executes. */
#ifndef TL_GUEST_AGENT_EXEC_ENVIRONMENT_H
#define TL_GUEST_AGENT_EXEC_ENVIRONMENT_H

#include "guest/agent/exec/next_program.h"

#include <stdbool.h>

/* Takes the two variables out of the array that the kernel made, unless the program `execs_unseen` and so has
 * to pass them on itself. Returns the value of TL_ARENA_VARIABLE, or NULL. */
const char *tl_environment_take(char **environment, bool execs_unseen);
/* Sets the variables to pass on, for an injected agent, which came without them. `path` must last. */
void tl_environment_pass_on(const char *path, const char *arena);

/* Does as execveat, with the variables added if the next program will hide them or has zones. Returns if that
 * fails, or at once if this exec is none of our business. Safe in a vfork child. */
void tl_environment_exec(const struct tl_exec *exec);

#endif
