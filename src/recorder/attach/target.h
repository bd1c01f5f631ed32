/* A running process that the user has named. Nothing here disturbs it. */
#ifndef TL_RECORDER_ATTACH_TARGET_H
#define TL_RECORDER_ATTACH_TARGET_H

#include "core/base/error.h"
#include "core/ring/arena.h"
#include "recorder/system/proc.h"

#include <sys/types.h>

struct tl_target {
    uint32_t pid;
    char name[TL_NAME_SIZE];
    uid_t user; /* effective */
    uint32_t tracer;
    bool is_stopped;
    TL_ARRAY(char *) command; /* ends with NULL */

    /* These descriptors stay with the process, even if its pid is reused. */
    struct tl_proc_file stat;
    int claim; /* locked, to keep a second recorder away */
    int maps;  /* reads as empty after an exec */
};

/* Fails if the process cannot even be sampled. Close the target either way. */
int tl_target_open(struct tl_target *target, uint32_t pid, struct tl_error *error);
/* Fails if it is stopped, and so cannot be hooked. */
int tl_target_check_running(const struct tl_target *target, struct tl_error *error);
void tl_target_close(struct tl_target *target);

enum tl_target_news { TL_TARGET_GOES_ON, TL_TARGET_EXECUTED, TL_TARGET_ENDED };

/* Tells what has happened since the last call. An exec changes `name`. */
enum tl_target_news tl_target_poll(struct tl_target *target);

#endif
