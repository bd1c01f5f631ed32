#include "recorder/attach/workers.h"

#include "core/base/text.h"
#include "recorder/inject/inject.h"
#include "recorder/system/lineage.h"

#include <errno.h>

struct tl_worker {
    struct tl_target target;
    struct tl_linked_library linked;
};

/* Returns whether its children may differ from those that were listed. */
static bool hook(struct tl_workers *workers, uint32_t pid) {
    if (!workers->hooks || tl_inject_has_hooks((pid_t)pid, workers->view->id)) return false;
    struct tl_target target;
    struct tl_error error;
    int result = tl_target_open(&target, pid, &error);
    if (!result) result = tl_target_check_running(&target, &error);
    if (!result) result = tl_inject_hooks((pid_t)pid, workers->view, workers->hooks, &error);
    tl_target_close(&target);
    if (!result) tl_lineage_add(workers->lineage, pid);
    if (!result || result == -ESRCH || !tl_proc_is_alive(pid)) return true;
    if (!workers->unhooked++) workers->first_failure = error;
    return false;
}

static void free_worker(struct tl_worker *worker) {
    tl_linked_library_close(&worker->linked);
    tl_target_close(&worker->target);
    tl_free(worker);
}

static void find_library(struct tl_workers *workers, uint32_t pid) {
    struct tl_worker *worker = TL_NEW(struct tl_worker);
    worker->linked.memory = -1;
    if (!tl_target_open(&worker->target, pid, &(struct tl_error){0}))
        tl_linked_library_open(&worker->linked, &worker->target);
    if (worker->linked.attach_control)
        TL_PUSH(&workers->linked, worker);
    else
        free_worker(worker);
}

static bool prepare(void *context, uint32_t pid) {
    struct tl_workers *workers = context;
    if (pid == workers->parent || tl_map_get(&workers->seen, pid)) return false;
    tl_map_set(&workers->seen, pid, 1);
    bool has_changed = hook(workers, pid);
    find_library(workers, pid);
    return has_changed;
}

void tl_workers_prepare(struct tl_workers *workers) {
    tl_lineage_walk(workers->lineage, workers->parent, prepare, workers);
}

static bool start_new_libraries(struct tl_workers *workers) {
    size_t first = workers->started;
    for (; workers->started < workers->linked.count; workers->started++)
        tl_linked_library_start(&workers->linked.items[workers->started]->linked, workers->view,
                                workers->recording);
    return workers->started > first;
}

static bool prepare_and_start(void *context, uint32_t pid) {
    prepare(context, pid);
    return start_new_libraries(context);
}

void tl_workers_begin(struct tl_workers *workers, struct tl_recording *recording, bool parent_was_started) {
    workers->recording = recording;
    /* A child that was forked just before its parent's library was started must be started by itself. */
    if (start_new_libraries(workers) || parent_was_started)
        tl_lineage_walk(workers->lineage, workers->parent, prepare_and_start, workers);
    size_t count = workers->unhooked;
    if (!count) return;
    const char *cause = workers->first_failure.message;
    char *text = count == 1 ? tl_format("a descendant has no hooks: %s", cause)
                            : tl_format("%zu descendants have no hooks; the first: %s", count, cause);
    tl_recording_warn(recording, text);
    tl_free(text);
}

void tl_workers_stop(struct tl_workers *workers) {
    TL_EACH (worker, &workers->linked) tl_linked_library_stop(&(*worker)->linked, workers->recording);
}

void tl_workers_release(struct tl_workers *workers) {
    TL_EACH (worker, &workers->linked) free_worker(*worker);
    TL_RELEASE(&workers->linked);
    tl_map_release(&workers->seen);
}
