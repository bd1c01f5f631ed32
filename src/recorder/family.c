#include "recorder/family.h"

#include "base/text.h"
#include "recorder/proc.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_NAMED = 4, SIGNALLED = 128 };

static pid_t *find_stranger(const struct tl_family *family, pid_t pid) {
    TL_EACH (stranger, &family->strangers)
        if (*stranger == pid) return stranger;
    return NULL;
}

/* Leaves out the strangers. */
static tl_pids list_children(const struct tl_family *family) {
    tl_pids children = {0};
    tl_task_ids all = {0};
    tl_proc_children((uint32_t)getpid(), (uint32_t)gettid(), &all);
    TL_EACH (pid, &all)
        if (!find_stranger(family, (pid_t)*pid)) TL_PUSH(&children, (pid_t)*pid);
    TL_RELEASE(&all);
    return children;
}

void tl_family_begin(struct tl_family *family) {
    *family = (struct tl_family){0};
    family->strangers = list_children(family);
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
}

void tl_family_release(struct tl_family *family) {
    TL_RELEASE(&family->strangers);
}

static bool only_strangers_left(const struct tl_family *family) {
    if (family->program || !family->strangers.count) return false;
    tl_pids children = list_children(family);
    bool none = !children.count;
    TL_RELEASE(&children);
    return none;
}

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
        pid_t *stranger = find_stranger(family, pid);
        if (stranger) *stranger = family->strangers.items[--family->strangers.count];
        if (pid != family->program) continue;
        family->program = 0;
        family->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        family->status = family->fatal_signal ? SIGNALLED + family->fatal_signal : WEXITSTATUS(status);
    }
    family->all_ended = pid < 0 || only_strangers_left(family);
}

static char *describe_process(pid_t pid) {
    char name[32];
    bool is_named = tl_proc_read(NULL, name, sizeof name, "/proc/%d/comm", pid);
    name[strcspn(name, "\n")] = '\0';
    return tl_format("%s (pid %d)", is_named ? name : "?", pid);
}

char *tl_family_describe(const struct tl_family *family) {
    tl_pids children = list_children(family);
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
