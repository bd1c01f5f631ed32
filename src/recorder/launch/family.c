#include "recorder/launch/family.h"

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

void tl_family_reap(struct tl_family *family, void (*before_reaping)(void *context, pid_t pid),
                    void *context) {
    int status = 0;
    pid_t pid = 0;
    while ((pid = find_ended_child()) > 0) {
        before_reaping(context, pid);
        waitpid(pid, &status, WNOHANG | __WALL);
        if (pid != family->program) continue;
        family->program = 0;
        family->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        family->status = family->fatal_signal ? SIGNALLED + family->fatal_signal : WEXITSTATUS(status);
    }
}

enum tl_family_state tl_family_state(const struct tl_family *family, const struct tl_arena_view *view) {
    if (family->program) return TL_FAMILY_LIVES;
    tl_task_ids orphans = {0};
    bool is_sure = tl_lineage_roots(family->lineage, &orphans);
    /* The second is for where /proc hides other users' processes. */
    bool lives = orphans.count || tl_arena_has_guests(view);
    TL_RELEASE(&orphans);
    return lives ? TL_FAMILY_LIVES : is_sure ? TL_FAMILY_HAS_ENDED : TL_FAMILY_IN_DOUBT;
}

static char *describe_process(uint32_t pid) {
    char name[32];
    bool is_named = tl_proc_read(NULL, name, sizeof name, "/proc/%u/comm", pid);
    name[strcspn(name, "\n")] = '\0';
    return tl_format("%s (pid %u)", is_named ? name : "?", pid);
}

char *tl_family_describe(const struct tl_family *family) {
    tl_task_ids children = {0};
    tl_lineage_roots(family->lineage, &children);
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
