#include "recorder/system/lineage.h"

#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/base/text.h"
#include "core/ring/arena.h"
#include "recorder/system/maps.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RECENT_NS = 40 * TL_NS_PER_MS,
    EXEC_NS = 20 * TL_NS_PER_MS, /* within an exec, a process shows neither environment nor arena */
    MOST_LISTINGS = 8,
    MOST_WALKS = 4,
};

/* What is known of an ancestor's child. Any other value is when it was first seen, and it is still in doubt.
 */
enum { UNRELATED = 1, DESCENDANT };

struct tl_lineage {
    int arena_id;
    tl_task_ids ancestors;

    /* Guards the rest. Lock order: after the polled counters' lock; none is taken under it. */
    pthread_mutex_t lock;
    struct tl_map descendants, children; /* by pid */
    uint64_t progress_ns;                /* 0 if nobody notes forks */
    tl_task_ids roots;
    uint64_t listed_ns;
    bool has_doubts;
};

static tl_task_ids list_children(const struct tl_lineage *lineage) {
    tl_task_ids children = {0};
    TL_EACH (ancestor, &lineage->ancestors) tl_proc_children(*ancestor, *ancestor, &children);
    return children;
}

struct tl_lineage *tl_lineage_new(uint32_t program, int arena_id) {
    struct tl_lineage *lineage = TL_NEW(struct tl_lineage);
    lineage->arena_id = arena_id;
    pthread_mutex_init(&lineage->lock, NULL);
    for (struct tl_task task = {.pid = program, .tid = program}; tl_proc_read_task(&task) && task.parent_pid;
         task.pid = task.tid = task.parent_pid)
        TL_PUSH(&lineage->ancestors, task.parent_pid);
    tl_task_ids children = list_children(lineage);
    TL_EACH (pid, &children) tl_map_set(&lineage->children, *pid, *pid == program ? DESCENDANT : UNRELATED);
    TL_RELEASE(&children);
    tl_map_set(&lineage->descendants, program, 1);
    return lineage;
}

void tl_lineage_free(struct tl_lineage *lineage) {
    if (!lineage) return;
    TL_RELEASE(&lineage->ancestors);
    TL_RELEASE(&lineage->roots);
    tl_map_release(&lineage->descendants);
    tl_map_release(&lineage->children);
    pthread_mutex_destroy(&lineage->lock);
    tl_free(lineage);
}

static void note(struct tl_lineage *lineage, uint32_t pid, bool is_descendant) {
    pthread_mutex_lock(&lineage->lock);
    tl_map_set(&lineage->descendants, pid, is_descendant);
    pthread_mutex_unlock(&lineage->lock);
}

void tl_lineage_add(struct tl_lineage *lineage, uint32_t pid) {
    note(lineage, pid, true);
}

void tl_lineage_remove(struct tl_lineage *lineage, uint32_t pid) {
    note(lineage, pid, false);
}

void tl_lineage_note_fork(struct tl_lineage *lineage, uint32_t parent, uint32_t child) {
    pthread_mutex_lock(&lineage->lock);
    if (tl_map_get(&lineage->descendants, parent)) tl_map_set(&lineage->descendants, child, 1);
    pthread_mutex_unlock(&lineage->lock);
}

void tl_lineage_note_progress(struct tl_lineage *lineage, uint64_t ns) {
    pthread_mutex_lock(&lineage->lock);
    lineage->progress_ns = ns;
    pthread_mutex_unlock(&lineage->lock);
}

/* A segment's id is its inode. */
static bool maps_arena(const struct tl_lineage *lineage, uint32_t pid) {
    bool found = false;
    struct tl_maps maps = tl_maps_open(pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);)
        found |= mapping.inode == (uint64_t)lineage->arena_id && tl_starts_with(mapping.path, "/SYSV");
    return found;
}

/* `*is_empty` if it has an environment that can be read, with nothing in it. */
static bool names_arena(const struct tl_lineage *lineage, uint32_t pid, bool *is_empty) {
    int fd = tl_proc_open(pid, "environ", O_RDONLY);
    FILE *entries = fd < 0 ? NULL : fdopen(fd, "r");
    char *wanted = tl_format(TL_ARENA_VARIABLE "=%d,", lineage->arena_id), *entry = NULL;
    bool found = false;
    *is_empty = entries;
    for (size_t room = 0; entries && getdelim(&entry, &room, '\0', entries) > 0; *is_empty = false)
        found |= tl_starts_with(entry, wanted);
    free(entry);
    tl_free(wanted);
    if (entries) fclose(entries);
    return found;
}

static uint64_t judge(const struct tl_lineage *lineage, uint32_t pid, uint64_t seen_ns, uint64_t now) {
    if (pid == (uint32_t)getpid()) return UNRELATED;
    bool is_empty = false;
    uint32_t tid = tl_proc_live_thread(pid);
    if (names_arena(lineage, tid, &is_empty) || maps_arena(lineage, tid)) return DESCENDANT;
    bool may_be_noted = lineage->progress_ns && lineage->progress_ns < seen_ns;
    return (may_be_noted || is_empty) && now - seen_ns < (may_be_noted ? TL_NS_PER_S : EXEC_NS) ? seen_ns
                                                                                                : UNRELATED;
}

/* Returns whether any has come or gone meanwhile, which may have left an orphan that was not listed. */
static bool list_roots(struct tl_lineage *lineage) {
    uint64_t now = lineage->listed_ns = tl_monotonic_ns();
    tl_task_ids children = list_children(lineage);
    struct tl_map judged = {0};
    bool has_changed = false;
    lineage->roots.count = 0;
    lineage->has_doubts = false;
    TL_EACH (pid, &children) {
        uint64_t before = tl_map_get(&lineage->children, *pid), verdict = before ? before : now;
        if (tl_map_get(&lineage->descendants, *pid)) verdict = DESCENDANT;
        bool lives = verdict != UNRELATED && tl_proc_is_alive(*pid);
        if (lives && verdict != DESCENDANT) verdict = judge(lineage, *pid, verdict, now);
        if (!lives) verdict = UNRELATED;
        if (verdict == DESCENDANT) TL_PUSH(&lineage->roots, *pid);
        lineage->has_doubts |= verdict > DESCENDANT;
        has_changed |= verdict == UNRELATED && before != UNRELATED;
        tl_map_set(&judged, *pid, verdict);
    }
    tl_map_release(&lineage->children);
    lineage->children = judged;
    TL_RELEASE(&children);
    return has_changed;
}

void tl_lineage_recent_roots(struct tl_lineage *lineage, tl_task_ids *pids) {
    pthread_mutex_lock(&lineage->lock);
    if (tl_monotonic_ns() - lineage->listed_ns > RECENT_NS) list_roots(lineage);
    TL_EACH (pid, &lineage->roots) TL_PUSH(pids, *pid);
    pthread_mutex_unlock(&lineage->lock);
}

bool tl_lineage_roots(struct tl_lineage *lineage, tl_task_ids *pids) {
    pthread_mutex_lock(&lineage->lock);
    /* A listing is no snapshot, so it takes two in a row to show that there are none. */
    for (int listings = 0, calm = 0; listings < MOST_LISTINGS && calm < 2; listings++) {
        calm = list_roots(lineage) ? 0 : calm + 1;
        if (lineage->roots.count) break;
    }
    TL_EACH (pid, &lineage->roots) TL_PUSH(pids, *pid);
    bool is_sure = !lineage->has_doubts;
    pthread_mutex_unlock(&lineage->lock);
    return is_sure;
}

/* A process's children are listed after its visit, so one walk is enough unless processes end meanwhile,
 * which makes listings skip and moves orphans. */
void tl_lineage_walk(struct tl_lineage *lineage, uint32_t program, bool (*visit)(void *context, uint32_t pid),
                     void *context) {
    struct tl_map walk_of = {0};
    tl_task_ids pids = {0}, tids = {0};
    bool has_changed = true;
    for (uint64_t walk = 1; walk <= MOST_WALKS && has_changed; walk++) {
        has_changed = false;
        pids.count = 0;
        TL_PUSH(&pids, program);
        tl_lineage_roots(lineage, &pids);
        for (size_t i = 0; i < pids.count; i++) {
            uint32_t pid = pids.items[i];
            uint64_t last_walk = tl_map_get(&walk_of, pid);
            if (last_walk == walk || pid == (uint32_t)getpid()) continue;
            tl_map_set(&walk_of, pid, walk);
            if (!last_walk) has_changed |= visit(context, pid);
            tids.count = 0;
            tl_proc_threads(pid, &tids);
            TL_EACH (tid, &tids) tl_proc_children(pid, *tid, &pids);
        }
    }
    tl_map_release(&walk_of);
    TL_RELEASE(&pids);
    TL_RELEASE(&tids);
}
