#include "recorder/launch/process_tree.h"

#include "core/base/text.h"
#include "core/ring/reader.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_NAMED = 4, SIGNALLED = 128 };

/* 0 if none has ended, and -1 if there are none. */
static pid_t find_ended_child(void) {
    siginfo_t info = {0};
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) ? -1 : info.si_pid;
}

void tl_process_tree_reap(struct tl_process_tree *tree, void (*before_reaping)(void *context, pid_t pid),
                          void *context) {
    int status = 0;
    pid_t pid = 0;
    while ((pid = find_ended_child()) > 0) {
        before_reaping(context, pid);
        waitpid(pid, &status, WNOHANG | __WALL);
        if (pid != tree->program) continue;
        tree->program = 0;
        tree->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        tree->status = tree->fatal_signal ? SIGNALLED + tree->fatal_signal : WEXITSTATUS(status);
    }
}

enum tl_process_tree_state tl_process_tree_state(const struct tl_process_tree *tree,
                                                 const struct tl_arena_view *view) {
    if (tree->program) return TL_TREE_LIVES;
    tl_task_ids orphans = {0};
    bool is_sure = tl_lineage_roots(tree->lineage, &orphans);
    /* The arena is asked too, since /proc may hide other users' processes. */
    bool lives = orphans.count || tl_arena_has_guests(view);
    TL_RELEASE(&orphans);
    return lives ? TL_TREE_LIVES : is_sure ? TL_TREE_HAS_ENDED : TL_TREE_IN_DOUBT;
}

static char *describe_process(uint32_t pid) {
    char name[32];
    bool is_named = tl_proc_read(NULL, name, sizeof name, "/proc/%u/comm", pid);
    name[strcspn(name, "\n")] = '\0';
    return tl_format("%s (pid %u)", is_named ? name : "?", pid);
}

char *tl_process_tree_describe(const struct tl_process_tree *tree) {
    tl_task_ids children = {0};
    tl_lineage_roots(tree->lineage, &children);
    char *text = children.count ? describe_process(children.items[0]) : tl_strdup("its descendants");
    for (size_t i = 1; i < children.count && i <= MOST_NAMED; i++) {
        char *next =
            i < MOST_NAMED ? describe_process(children.items[i]) : tl_format("%zu more", children.count - i);
        char *longer = tl_format("%s, %s", text, next);
        tl_free(next);
        tl_free(text);
        text = longer;
    }
    TL_RELEASE(&children);
    return text;
}
