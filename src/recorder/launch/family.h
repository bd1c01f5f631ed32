/* The program that was launched, and the descendants that outlive it. */
#ifndef TL_RECORDER_LAUNCH_FAMILY_H
#define TL_RECORDER_LAUNCH_FAMILY_H

#include "core/ring/arena.h"
#include "recorder/system/lineage.h"

struct tl_family {
    pid_t program; /* set it after the fork; 0 once it has ended */
    int status;    /* then, as a shell gives it */
    int fatal_signal;
    struct tl_lineage *lineage;
};

enum tl_family_state { TL_FAMILY_LIVES, TL_FAMILY_IN_DOUBT, TL_FAMILY_HAS_ENDED };

/* Takes note of the children that have ended. Never waits. */
void tl_family_reap(struct tl_family *family, void (*before_reaping)(void *context, pid_t pid),
                    void *context);
/* Doubts pass within milliseconds. */
enum tl_family_state tl_family_state(const struct tl_family *family, const struct tl_arena_view *view);
/* Names those that are left, as in "sleep (pid 12), cat (pid 13)". Free it with tl_free. */
char *tl_family_describe(const struct tl_family *family);

#endif
