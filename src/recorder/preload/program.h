/* Finds the program to run, and sees whether the agent can be loaded into it. */
#ifndef TL_RECORDER_PRELOAD_PROGRAM_H
#define TL_RECORDER_PRELOAD_PROGRAM_H

#include "core/base/error.h"

#include <stdbool.h>

/* Searches as a shell does. The path holds a slash; free it with tl_free. -ENOENT if there is none. */
int tl_program_find(const char *name, char **path, struct tl_error *error);

struct tl_program_traits {
    bool is_static;  /* so the agent has to be injected rather than preloaded */
    bool is_bare_go; /* the agent cannot run in it, but it is given the variables for its children */
    bool has_zones;
    bool may_suspend_zones; /* it has fibers or coroutines too */
};

/* Fails if the agent is known not to get into the program, or the interpreter of a script. */
int tl_program_check_agent(const char *path, struct tl_program_traits *traits, struct tl_error *error);
/* Why the agent cannot be injected into a process of that binary, as words that follow "it"; or NULL. */
const char *tl_program_injection_obstacle(const char *path);

#endif
