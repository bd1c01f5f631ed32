/* The program that was launched, and the descendants that outlive it. */
#ifndef TL_RECORDER_LAUNCH_PROCESS_TREE_H
#define TL_RECORDER_LAUNCH_PROCESS_TREE_H

#include "core/ring/arena.h"
#include "recorder/system/lineage.h"

struct tl_process_tree {
    pid_t program; /* set it after the fork; 0 once it has ended */
    int status;    /* the program's exit status, as a shell gives it */
    int fatal_signal;
    struct tl_lineage *lineage;
};

enum tl_process_tree_state { TL_TREE_LIVES, TL_TREE_IN_DOUBT, TL_TREE_HAS_ENDED };

/* Takes note of the children that have ended. Never waits. */
void tl_process_tree_reap(struct tl_process_tree *tree, void (*before_reaping)(void *context, pid_t pid),
                          void *context);
/* The state is in doubt while a new process may yet prove to be a descendant. That passes within
 * milliseconds. */
enum tl_process_tree_state tl_process_tree_state(const struct tl_process_tree *tree,
                                                 const struct tl_arena_view *view);
/* Names the processes that are left, as in "sleep (pid 12), cat (pid 13)". Free it with tl_free. */
char *tl_process_tree_describe(const struct tl_process_tree *tree);

#endif
