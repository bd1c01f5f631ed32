#include "recorder/sources/perf/sleepers.h"

#include "recorder/sources/perf/sleeper_copy.h"

#include <errno.h>

enum {
    PATIENCE_NS = 5000000, /* a shorter wait gets no stack */
    /* The budget allows 4,000 copies a second, and saves up for a second. The oldest waits are served first,
       so when it runs out, the short waits go without a stack. */
    VISIT_COST_NS = 250000,
    SAVED_BUDGET_NS = 1000000000,
    MOST_VISITS_AT_ONCE = 128, /* nobody empties the rings during the visits */
};

void tl_sleepers_follow(struct tl_sleepers *sleepers, const struct tl_perf_record *record) {
    if (record->kind == TL_PERF_RESUMED || record->kind == TL_PERF_EXIT)
        tl_map_set(&sleepers->blocked_since, record->tid, 0);
    bool is_news =
        record->kind == TL_PERF_FOUND_BLOCKED && !tl_map_get(&sleepers->blocked_since, record->tid);
    if (record->kind != TL_PERF_BLOCKED && !is_news) return;
    tl_map_set(&sleepers->blocked_since, record->tid, record->ns);
    TL_PUSH(&sleepers->queue, *record);
}

static int visit(struct tl_sleepers *sleepers, const struct tl_perf_record *blocking,
                 struct tl_intake *intake) {
    struct tl_registers registers = {0};
    ssize_t size = tl_sleeper_copy(blocking->pid, blocking->tid, &registers, sleepers->stack);
    if (size < 0) return (int)size;
    struct tl_perf_record sleeper = *blocking;
    sleeper.kind = TL_PERF_SLEEPER;
    sleeper.snapshot = tl_stack_copy_new(&registers, sleepers->stack, (size_t)size, 0);
    sleeper.snapshot->blocked_ns = blocking->ns;
    tl_intake_add(intake, sleeper);
    return 0;
}

static bool spend_budget(struct tl_sleepers *sleepers, uint64_t now_ns) {
    uint64_t spent = TL_MAX(sleepers->budget_spent_until_ns, now_ns);
    if (spent > now_ns + SAVED_BUDGET_NS) return false;
    sleepers->budget_spent_until_ns = spent + VISIT_COST_NS;
    return true;
}

void tl_sleepers_visit(struct tl_sleepers *sleepers, uint64_t now_ns, struct tl_intake *intake) {
    size_t kept = 0;
    size_t visits = 0;
    TL_EACH (blocking, &sleepers->queue) {
        if (tl_map_get(&sleepers->blocked_since, blocking->tid) != blocking->ns) continue;
        if (blocking->ns + PATIENCE_NS > now_ns || visits == MOST_VISITS_AT_ONCE ||
            !spend_budget(sleepers, now_ns)) {
            sleepers->queue.items[kept++] = *blocking;
            continue;
        }
        visits++;
        int result = visit(sleepers, blocking, intake);
        sleepers->refusals += result == -EACCES || result == -EPERM || result == -ENOSYS;
    }
    sleepers->queue.count = kept;
}

void tl_sleepers_release(struct tl_sleepers *sleepers) {
    tl_map_release(&sleepers->blocked_since);
    TL_RELEASE(&sleepers->queue);
}
