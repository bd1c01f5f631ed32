/* Finds the libraries that the recorder puts into the program: the agent and the runtimes' adapters. */
#ifndef TL_RECORDER_PRELOAD_GUEST_LIBRARIES_H
#define TL_RECORDER_PRELOAD_GUEST_LIBRARIES_H

#include "core/base/error.h"

#include <stdbool.h>

#define TL_AGENT_FILE "libtickline-agent.so"

/* Gives a path for that file, which the caller frees, that needs no quoting in a variable. It may depend on
 * `*fd`, which is to stay open until the recording ends, or is -1. `what` names the file in the error. */
int tl_guest_library_find(const char *file, const char *what, char **path, int *fd, struct tl_error *error);
/* Whether a mapped file is one of those, or a library that the program has linked to record itself. */
bool tl_is_own_library(const char *path);

#endif
