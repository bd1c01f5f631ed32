#include "recorder/attach/workers.h"

#include "base/text.h"
#include "recorder/proc.h"

#include <errno.h>

struct tl_worker {
    struct tl_target target; /* these two are open only if it has libtickline */
    struct tl_linked linked;
    struct tl_injection *injection; /* NULL if it has no hooks */
};

static void note_failure(struct tl_workers *workers, int result, const struct tl_error *error) {
    if (result && result != -ESRCH && !workers->unhooked++) workers->first_failure = *error;
}

static void close_worker(struct tl_worker *worker) {
    tl_linked_close(&worker->linked);
    tl_target_close(&worker->target);
}

static void find_library(struct tl_worker *worker) {
    tl_linked_open(&worker->linked, &worker->target);
    if (!worker->linked.door) close_worker(worker);
}

static void add_worker(struct tl_workers *workers, uint32_t pid, const struct tl_arena_view *view,
                       struct tl_hooks *hooks) {
    struct tl_worker *worker = TL_NEW(struct tl_worker);
    TL_PUSH(&workers->all, worker);
    struct tl_error error;
    int result = tl_target_open(&worker->target, pid, &error);
    bool is_open = !result;
    if (is_open && hooks) result = tl_target_check_hookable(&worker->target, &error);
    if (!result && hooks) result = tl_inject_prepare((pid_t)pid, view, hooks, &worker->injection, &error);
    if (hooks) note_failure(workers, result, &error);
    if (is_open)
        find_library(worker);
    else
        tl_target_close(&worker->target);
}

void tl_workers_prepare(struct tl_workers *workers, uint32_t pid, const struct tl_arena_view *view,
                        struct tl_hooks *hooks) {
    tl_tasks family = {0};
    tl_proc_family(pid, &family);
    TL_EACH (task, &family)
        if (task->tid == task->pid && task->pid != pid) add_worker(workers, task->pid, view, hooks);
    TL_RELEASE(&family);
}

static void warn_of_failures(const struct tl_workers *workers, struct tl_recording *recording) {
    char *text = workers->unhooked == 1
                     ? tl_format("a descendant has no hooks: %s", workers->first_failure.message)
                     : tl_format("%zu descendants have no hooks; the first: %s", workers->unhooked,
                                 workers->first_failure.message);
    tl_recording_warn(recording, text);
    tl_free(text);
}

void tl_workers_begin(struct tl_workers *workers, const struct tl_arena_view *view,
                      struct tl_recording *recording) {
    TL_EACH (place, &workers->all) {
        struct tl_worker *worker = *place;
        struct tl_error error;
        if (worker->injection) note_failure(workers, tl_inject_commit(&worker->injection, &error), &error);
        if (worker->linked.door) tl_linked_invite(&worker->linked, view, recording);
        tl_recording_step(recording); /* those before it are writing already */
    }
    if (workers->unhooked) warn_of_failures(workers, recording);
}

void tl_workers_dismiss(struct tl_workers *workers, struct tl_recording *recording) {
    TL_EACH (worker, &workers->all) tl_linked_dismiss(&(*worker)->linked, recording);
}

bool tl_workers_detach(struct tl_workers *workers, void (*tell)(const char *text)) {
    bool all_restored = true;
    TL_EACH (place, &workers->all) {
        struct tl_worker *worker = *place;
        struct tl_error error;
        if (worker->injection && tl_inject_detach(worker->injection, &error)) {
            if (all_restored) tell(error.message);
            all_restored = false;
        }
        if (worker->linked.door) close_worker(worker);
        tl_free(worker);
    }
    TL_RELEASE(&workers->all);
    return all_restored;
}
