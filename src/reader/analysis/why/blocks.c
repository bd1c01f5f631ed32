#include "reader/analysis/why/blocks.h"

#include "core/base/compiler.h"
#include "core/base/text.h"

/* A try follows at once if the thread spent no more than this in between, or that share of the last try. */
enum { LONGEST_GAP_NS = 200000, GAP_SHARE = 10 };
enum { FUTEX_NEIGHBOURHOOD = 64, MOST_TAKER_DEPTH = 4 };
static const uint64_t GIL_SERIES = UINT64_C(1) << 32; /* no stack has this number */

bool tl_waits_are_on_one_thing(const struct tl_wait_event *a, const struct tl_wait_event *b) {
    uint64_t distance = TL_MAX(a->key, b->key) - TL_MIN(a->key, b->key);
    return a->kind == b->kind && distance < (a->kind == TL_WAIT_FUTEX ? FUTEX_NEIGHBOURHOOD : 1U);
}

/* Whether one of the first few functions outside the system has a name that starts in one of those ways. */
static bool is_called_by(const struct tl_capture *capture, uint32_t stack, const char *const *takers) {
    const struct tl_stack_record *link =
        tl_capture_stack(capture, tl_stack_outside_libraries(capture, stack));
    for (size_t depth = 0; link->id && depth < MOST_TAKER_DEPTH;
         depth++, link = tl_capture_stack(capture, link->caller))
        for (const char *const *taker = takers; *taker; taker++)
            if (tl_starts_with(tl_capture_stack_frame(capture, link->stack_frame)->function, *taker))
                return true;
    return false;
}

static bool takes_gil(const struct tl_capture *capture, uint32_t stack) {
    static const char *const takers[] = {"take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread",
                                         "PyGILState_Ensure", NULL};
    return is_called_by(capture, stack, takers);
}

enum tl_runtime_lock tl_runtime_lock_of(const struct tl_capture *capture, uint32_t stack) {
    static const char *const python[] = {"PyThread_acquire_lock", NULL};
    static const char *const java[] = {"ObjectMonitor::EnterI", "ObjectMonitor::enter", NULL};
    if (takes_gil(capture, stack)) return TL_PYTHON_GIL;
    if (is_called_by(capture, stack, python)) return TL_PYTHON_LOCK;
    return is_called_by(capture, stack, java) ? TL_JAVA_MONITOR : TL_NO_RUNTIME_LOCK;
}

void tl_note_gil_handover(const struct tl_capture *capture, struct tl_blocked_time *last,
                          const struct tl_event *wake, uint64_t preempted_before) {
    if (last->wait.kind != TL_WAIT_FUTEX || last->wait.outcome != TL_WAIT_TIMED_OUT ||
        wake->wake.kind != TL_WAIT_FUTEX)
        return;
    uint64_t resumed = last->end + (preempted_before - last->preempted_before);
    if (tl_capture_ns(capture, wake->time - TL_MIN(resumed, wake->time)) > LONGEST_GAP_NS ||
        !takes_gil(capture, last->wait.stack) || !takes_gil(capture, wake->wake.stack))
        return;
    last->wait.outcome = TL_WAIT_ENDED;
    last->wait.waker = wake->wake.woken;
}

static bool follows_at_once(const struct tl_capture *capture, const struct tl_blocked_time *block,
                            const struct tl_blocked_time *next) {
    uint64_t gap = next->start - block->end;
    gap -= TL_MIN(gap, next->preempted_before - block->preempted_before);
    return tl_capture_ns(capture, gap) <= LONGEST_GAP_NS || gap <= (block->end - block->start) / GAP_SHARE;
}

static bool came_to_nothing(struct tl_futex_uses *uses, const struct tl_blocked_time *block,
                            const struct tl_blocked_time *next) {
    const struct tl_wait_event *wait = &block->wait;
    bool polls = wait->flags & TL_WAIT_POLLS;
    if (wait->kind == TL_WAIT_SLEEP) return polls;
    if (wait->outcome == TL_WAIT_TIMED_OUT) return true;
    if (wait->outcome == TL_WAIT_INTERRUPTED && (polls || wait->kind != TL_WAIT_SIGNAL)) return true;
    /* These wakes only say that something may have changed. If the thread just waits again, it has not. */
    bool is_a_nudge =
        block->is_for_gil || wait->kind == TL_WAIT_SIGNAL ||
        (wait->kind == TL_WAIT_FUTEX && tl_known_futex_use(uses, wait->stack) == TL_FUTEX_CONDITION);
    return is_a_nudge && block->wakes_before == next->wakes_before && next->wait.waker &&
           next->wait.outcome != TL_WAIT_UNFINISHED;
}

static bool is_retried_by(struct tl_futex_uses *uses, const struct tl_blocked_time *block,
                          const struct tl_blocked_time *next) {
    /* A poll's key is that of whatever ended it, and a signal's that of its sender. */
    bool is_same = block->is_for_gil || block->wait.kind == TL_WAIT_POLL ||
                   block->wait.kind == TL_WAIT_SIGNAL || block->wait.flags & TL_WAIT_POLLS ||
                   tl_waits_are_on_one_thing(&block->wait, &next->wait);
    return is_same && follows_at_once(uses->capture, block, next) && came_to_nothing(uses, block, next);
}

/* The tries of one wait have one stack. Those for the GIL have several, since a taker also waits for the
 * mutexes around it: one whose try times out just as the holder drops it finds the holder there. */
static uint64_t series_of(const struct tl_capture *capture, struct tl_map *known, uint32_t stack) {
    if (!tl_map_get(known, stack)) tl_map_set(known, stack, takes_gil(capture, stack) ? GIL_SERIES : stack);
    return tl_map_get(known, stack);
}

void tl_join_retries(struct tl_futex_uses *uses, tl_blocked_times *blocks) {
    struct tl_map series_by_stack = {0};
    struct tl_map next_by_series = {0};
    for (size_t i = blocks->count; i--;) {
        struct tl_blocked_time *block = &blocks->items[i];
        if (!block->is_watched) continue;
        uint64_t series = series_of(uses->capture, &series_by_stack, block->wait.stack);
        block->is_for_gil = series == GIL_SERIES;
        size_t place = tl_map_get(&next_by_series, series);
        tl_map_set(&next_by_series, series, i + 1);
        const struct tl_blocked_time *next = place ? &blocks->items[place - 1] : NULL;
        /* A pause or a gap cuts one wait into several blocks. */
        block->is_retried =
            next && (block->woken == next->woken ? next->is_retried : is_retried_by(uses, block, next));
        if (block->is_retried && block->wait.stack == next->wait.stack) {
            block->wait = next->wait;
        } else if (block->is_retried) {
            block->wait.outcome = next->wait.outcome;
            block->wait.waker = next->wait.waker;
        }
    }
    tl_map_release(&series_by_stack);
    tl_map_release(&next_by_series);
}
