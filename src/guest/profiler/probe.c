/* What the profiler does at each probe. Calls pair up by their stack pointers, as in the recorder, but at
 * once. */
#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "guest/patch/unwinders.h"
#include "guest/profiler/interruptions.h"
#include "guest/profiler/steps.h"
#include "guest/profiler/user_code.h"

/* How many calls there are up to the innermost one at `sp`; 0 if there is none. */
TL_ALWAYS_INLINE size_t depth_of(const struct tl_thread *thread, uintptr_t sp) {
    size_t depth = thread->depth;
    while (depth && thread->calls[depth - 1].sp < sp) depth--;
    return depth && thread->calls[depth - 1].sp == sp ? depth : 0;
}

__attribute__((noinline)) static void close_down_to(struct tl_thread *thread, size_t depth,
                                                    enum tl_ending ending, const struct tl_tap *tap) {
    while (thread->depth > depth) tl_call_close(thread, ending, tap);
}

TL_ALWAYS_INLINE bool top_is_at(const struct tl_thread *thread, uintptr_t sp) {
    return thread->depth && thread->calls[thread->depth - 1].sp == sp;
}

/* Ends the calls at the probe's stack pointer. Any within them have ended unseen. */
__attribute__((noinline)) static void leave(struct tl_thread *thread, enum tl_ending ending,
                                            const struct tl_tap *tap) {
    uintptr_t sp = tl_tap_sp(tap);
    size_t depth = depth_of(thread, sp);
    if (depth) close_down_to(thread, depth, TL_UNSEEN, tap);
    while (top_is_at(thread, sp)) close_down_to(thread, thread->depth - 1, ending, tap);
}

TL_ALWAYS_INLINE void leave_by_return(struct tl_thread *thread, const struct tl_tap *tap) {
    uintptr_t sp = tl_tap_sp(tap);
    if (TL_LIKELY(top_is_at(thread, sp))) tl_call_close(thread, TL_RETURNED, tap);
    if (TL_UNLIKELY(thread->depth && thread->calls[thread->depth - 1].sp <= sp))
        leave(thread, TL_RETURNED, tap);
}

TL_ALWAYS_INLINE void enter(struct tl_thread *thread, const struct tl_live_function *function,
                            const struct tl_tap *tap) {
    size_t depth = depth_of(thread, tl_tap_sp(tap));
    if (TL_UNLIKELY(depth) && !thread->calls[depth - 1].in_tail) leave(thread, TL_UNSEEN, tap);
    for (const struct tl_listener *listener = function->listeners; listener; listener = listener->next)
        tl_call_open(thread, listener->hook, tap);
    if (TL_UNLIKELY(function->hides_tail_calls) && thread->depth)
        thread->calls[thread->depth - 1].in_tail = true;
}

/* A signal handler's own stack may lie above the place that it jumps to. */
static void land(struct tl_thread *thread, const struct tl_tap *tap) {
    uintptr_t sp = tl_tap_sp(tap);
    stack_t other = {0};
    if (tl_tap_kind(tap) == TL_SLOT_JUMP) TL_SYSCALL(sigaltstack, 0, (long)&other);
    if (sp - (uintptr_t)other.ss_sp < other.ss_size) other.ss_size = 0;
    while (thread->depth) {
        uintptr_t top = thread->calls[thread->depth - 1].sp;
        if (top >= sp && top - (uintptr_t)other.ss_sp >= other.ss_size) break;
        close_down_to(thread, thread->depth - 1, TL_LEFT, tap);
    }
}

/* Takes the time that we spend out of the open calls: once with -1 before it, once with 1 after. */
static void shift_starts(struct tl_thread *thread, uint64_t sign) {
    for (struct tl_call *call = thread->calls; call < thread->calls + thread->depth; call++)
        if (tl_call_has_profile(call) && call->is_running && call->hook->meter->kind != TL_METER_OWN)
            call->start += sign * tl_meter_read(call->hook->meter, thread);
}

static void follow(void *context, const void *vectors) {
    (void)vectors;
    const struct tl_tap **tap = context;
    if (!tl_engine_follow(*tap)) *tap = NULL;
}

static void jump_indirectly(struct tl_thread *thread, const struct tl_tap *tap, size_t depth) {
    const struct tl_tap *followed = tap;
    if (!tl_engine_watches(tap->target)) {
        uint64_t signals = tl_signals_block();
        thread->blocks_signals = true;
        shift_starts(thread, UINT64_MAX);
        tl_run_user_code(follow, (void *)&followed);
        shift_starts(thread, 1);
        thread->blocks_signals = false;
        tl_signals_restore(signals);
    }
    if (followed)
        thread->calls[depth - 1].in_tail = true;
    else
        leave(thread, TL_UNSEEN, tap);
}

__attribute__((noinline)) static void handle_rare(struct tl_thread *thread, const struct tl_tap *tap,
                                                  enum tl_routine routine) {
    uintptr_t sp = tl_tap_sp(tap);
    size_t depth = depth_of(thread, sp);
    if (routine == TL_ROUTINE_INDIRECT || routine == TL_ROUTINE_INDIRECT_IF_PENDING) {
        if (depth) jump_indirectly(thread, tap, depth);
        return;
    }
    switch (tl_tap_kind(tap)) {
    case TL_SLOT_TAIL:
        if (depth) thread->calls[depth - 1].in_tail = true;
        break;
    case TL_SLOT_ESCAPE: leave(thread, TL_UNSEEN, tap); break;
    case TL_SLOT_CATCH:
    case TL_SLOT_JUMP: land(thread, tap); break;
    case TL_SLOT_SUSPEND: tl_calls_suspend(thread, sp); break;
    case TL_SLOT_RESUME: tl_calls_resume(thread, sp); break;
    default: break;
    }
}

/* Drops the calls whose hooks have gone, and adds those of signal handlers. It also serves a probe that has
 * just ended. */
__attribute__((noinline)) static void catch_up(struct tl_thread *thread, const struct tl_tap *tap) {
    uint64_t signals = tl_signals_block();
    uintptr_t before = atomic_exchange(&thread->probe_sp, (uintptr_t)tap);
    uint64_t changes = tl_changes;
    if (thread->changes_seen != changes) tl_calls_prune(thread);
    tl_interruptions_add(thread);
    thread->changes_seen = changes;
    thread->probe_sp = before;
    tl_signals_restore(signals);
}

/* `function` is NULL but at an entry. */
TL_ALWAYS_INLINE void pass(struct tl_thread *thread, const struct tl_live_function *function,
                           const struct tl_tap *tap, enum tl_routine routine) {
    /* tl_threads_wait makes the fence that this needs. */
    atomic_store_explicit(&thread->probe_sp, (uintptr_t)tap, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (TL_UNLIKELY(thread->changes_seen != atomic_load_explicit(&tl_changes, memory_order_acquire)))
        catch_up(thread, tap);
    uint32_t kind = tl_tap_kind(tap);
    if (function)
        enter(thread, function, tap);
    else if (TL_LIKELY(kind == TL_SLOT_END || kind == TL_SLOT_RETURN))
        leave_by_return(thread, tap);
    else
        handle_rare(thread, tap, routine);
    atomic_store_explicit(&thread->probe_sp, 0, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (TL_UNLIKELY(atomic_load_explicit(&thread->interruption_count, memory_order_relaxed)))
        catch_up(thread, tap);
}

/* The thread has no state yet, or is within our own code. Returns it if the probe is to go on. */
__attribute__((noinline)) static struct tl_thread *prepare(const struct tl_live_function *function,
                                                           const struct tl_tap *tap) {
    struct tl_thread *thread = tl_local.thread;
    if (thread && thread->probe_sp) {
        tl_interruptions_note(thread, function, tap);
        if (thread->probe_sp) return NULL;
    }
    if (tl_local.muted) return NULL;
    return !thread && (function || tl_tap_kind(tap) == TL_SLOT_RESUME) ? tl_thread_start() : thread;
}

TL_ALWAYS_INLINE void probe(const struct tl_tap *tap, enum tl_routine routine) {
    const struct tl_live_function *function = NULL;
    uint32_t kind = tl_tap_kind(tap);
    if (kind == TL_SLOT_BEGIN || kind == TL_SLOT_BEGIN_PART) {
        function = tl_engine_function(tl_tap_site(tap));
        if (!function || !atomic_load_explicit(&function->listeners, memory_order_relaxed)) return;
    }
    struct tl_thread *thread = tl_local.thread;
    if (TL_UNLIKELY(!thread || tl_local.muted ||
                    atomic_load_explicit(&thread->probe_sp, memory_order_relaxed)))
        thread = prepare(function, tap);
    if (thread && (function || thread->depth || kind > TL_SLOT_ESCAPE)) pass(thread, function, tap, routine);
}

static void find_object(struct tl_tap *tap) {
    const struct tl_area *area = tl_engine_area_at(tl_tap_argument(tap, 0));
    if (area) tl_area_describe(area, (void *)tl_tap_argument(tap, 1));
    tl_tap_answer(tap, area, 0);
}

static void visit_module(struct tl_tap *tap) {
    struct tl_module_visit visit = {tl_tap_argument(tap, 0), tl_tap_argument(tap, 1),
                                    tl_tap_argument(tap, 2)};
    tl_areas_stand_in(tl_engine_area_at, &visit, tl_tap_sp(tap));
    tl_tap_set_first_arguments(tap, visit.info, visit.size);
    tl_tap_answer(tap, false, 0);
}

/* The only intercepts that we ask for are those of unwinders. */
void tl_tap(struct tl_tap *tap, enum tl_routine routine) {
    if (TL_LIKELY(routine != TL_ROUTINE_INTERCEPT))
        probe(tap, routine);
    else if ((uint32_t)tap->tag == TL_INTERCEPT_FIND_OBJECT)
        find_object(tap);
    else
        visit_module(tap);
}
