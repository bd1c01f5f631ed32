/* The program and its descendants, which become our children when their parents end. */
#ifndef TL_RECORDER_FAMILY_H
#define TL_RECORDER_FAMILY_H

#include "base/array.h"

#include <stdbool.h>
#include <sys/types.h>

typedef TL_ARRAY(pid_t) tl_pids;

struct tl_family {
    pid_t program; /* set it after the fork; 0 once it has ended */
    int status;    /* then, as a shell gives it */
    int fatal_signal;
    bool all_ended;
    tl_pids strangers; /* children that we had from the start, such as a shell's >(...) */
};

/* Before the fork. */
void tl_family_begin(struct tl_family *family);
void tl_family_release(struct tl_family *family);
/* Takes note of the children that have ended. Never waits. */
void tl_family_reap(struct tl_family *family, void (*before_reaping)(void *context, pid_t pid),
                    void *context);
/* Names those that are left, as in "sleep (pid 12), cat (pid 13)". Free it with tl_free. */
char *tl_family_describe(const struct tl_family *family);

#endif
