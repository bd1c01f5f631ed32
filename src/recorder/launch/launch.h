/* Starts the program in two steps. Between them it has its process id, and has run none of its code. */
#ifndef TL_RECORDER_LAUNCH_LAUNCH_H
#define TL_RECORDER_LAUNCH_LAUNCH_H

#include "core/base/error.h"

#include <sys/types.h>

struct tl_launch {
    const char *path; /* borrowed */
    pid_t pid;
    int channel;
};

/* Forks a child that waits. Then call tl_launch_release or tl_launch_cancel. */
int tl_launch_hold(struct tl_launch *launch, const char *path, char *const *arguments,
                   char *const *environment, struct tl_error *error);
/* Returns once the exec has succeeded or failed. */
int tl_launch_release(struct tl_launch *launch, struct tl_error *error);
void tl_launch_cancel(struct tl_launch *launch);

#endif
