/* Opens and closes one call. Every probe does that, so it is inline, and what is rare is in calls.c. */
#ifndef TL_GUEST_PROFILER_STEPS_H
#define TL_GUEST_PROFILER_STEPS_H

#include "core/base/compiler.h"
#include "guest/profiler/calls.h"
#include "guest/profiler/readings.h"

#define TL_RELAXED(figure) atomic_load_explicit(&(figure), memory_order_relaxed)

enum tl_ending {
    TL_RETURNED,
    TL_LEFT,   /* by an exception or longjmp */
    TL_UNSEEN, /* so it has no cost */
};

/* The node that a call of the hook would count in now, with room made for the call; NULL if there is no
 * memory. */
struct tl_node *tl_call_find_node(struct tl_thread *thread, const struct tl_hook *hook, uint64_t generation);
void tl_call_inspect(const struct tl_call *call, const struct tl_tap *tap, bool at_exit);
void tl_call_keep_worst(const struct tl_call *call, uint64_t cost);

/* The free slot above the stack, with the call's place in the tree; NULL if there is no memory. */
TL_ALWAYS_INLINE struct tl_call *tl_call_place(struct tl_thread *thread, const struct tl_hook *hook) {
    struct tl_call_profile *profile = hook->profile;
    uint64_t generation = TL_RELAXED(profile->generation);
    const struct tl_shard_in_use *used = &thread->shards[profile - tl_profiles];
    if (TL_UNLIKELY(!generation)) return NULL;
    struct tl_node *node =
        TL_LIKELY(used->generation == generation) ? used->shard->current->last_entered : NULL;
    if (TL_UNLIKELY(!node || node->figures->hook != hook || node->figures->active ||
                    thread->depth == thread->capacity)) {
        node = tl_call_find_node(thread, hook, generation);
        if (!node) return NULL;
    }
    struct tl_call *call = &thread->calls[thread->depth];
    call->hook = hook;
    call->profile = profile;
    call->generation = generation;
    call->shard = used->shard;
    call->node = node;
    call->parent = used->shard->current;
    return call;
}

/* In this order, and the reverse in tl_call_pop, all is undone if a signal handler jumps away in between. */
TL_ALWAYS_INLINE void tl_call_push(struct tl_thread *thread, const struct tl_call *call) {
    struct tl_node *node = call->node;
    struct tl_shard *shard = call->shard;
    bool is_outermost = call->is_outermost;
    atomic_signal_fence(memory_order_seq_cst);
    thread->depth++;
    atomic_signal_fence(memory_order_seq_cst);
    if (TL_LIKELY(is_outermost)) node->figures->active = node;
    shard->current = node;
}

TL_ALWAYS_INLINE void tl_call_pop(struct tl_thread *thread, const struct tl_call *top) {
    if (TL_LIKELY(tl_call_has_profile(top))) {
        if (TL_LIKELY(top->is_outermost)) top->node->figures->active = NULL;
        top->shard->current = top->parent;
    }
    atomic_signal_fence(memory_order_seq_cst);
    thread->depth--;
}

/* A meter of calls leaves out those that its functions make themselves. */
TL_ALWAYS_INLINE void tl_call_count(const struct tl_call *call, uint64_t count) {
    struct tl_node *node = call->node;
    if (TL_UNLIKELY(!call->hook->meter) && call->parent == &call->shard->top)
        tl_add(&call->shard->count, count);
    tl_add(&node->figures->calls, count);
    tl_add(&node->calls, count);
}

TL_ALWAYS_INLINE void tl_call_add_cost(const struct tl_call *call, uint64_t cost, uint64_t worst) {
    struct tl_node *node = call->node;
    struct tl_figures *figures = node->figures;
    tl_add(&node->total, cost);
    tl_add(&figures->total, cost);
    /* A function's worst is at least that of any of its nodes. */
    if (TL_UNLIKELY(worst > TL_RELAXED(node->worst))) tl_call_keep_worst(call, worst);
    struct tl_figures *caller = call->parent->figures;
    struct tl_figures *costliest = caller ? TL_RELAXED(caller->costliest) : NULL;
    if (!caller)
        atomic_store_explicit(&figures->is_root, true, memory_order_relaxed);
    else if (costliest != figures &&
             (!costliest || TL_RELAXED(figures->total) > TL_RELAXED(costliest->total)))
        atomic_store_explicit(&caller->costliest, figures, memory_order_release);
}

/* Functions that keep tail-calling each other would otherwise nest without end. */
static inline bool tl_is_open_at(const struct tl_thread *thread, const struct tl_hook *hook, uintptr_t sp) {
    for (size_t depth = thread->depth; depth && thread->calls[depth - 1].sp == sp; depth--)
        if (thread->calls[depth - 1].hook == hook) return true;
    return false;
}

TL_ALWAYS_INLINE void tl_call_open(struct tl_thread *thread, const struct tl_hook *hook,
                                   const struct tl_tap *tap) {
    struct tl_call *call = tl_call_place(thread, hook);
    if (TL_UNLIKELY(!call)) return;
    bool is_outermost = !call->node->figures->active;
    tl_call_count(call, 1);
    call->sp = tl_tap_sp(tap);
    call->activation = TL_RELAXED(hook->activation);
    call->is_outermost = is_outermost;
    call->in_tail = false;
    call->is_running = false;
    if (TL_UNLIKELY(!is_outermost) && tl_is_open_at(thread, hook, call->sp)) return;
    tl_call_push(thread, call);
    if (TL_UNLIKELY(!is_outermost || !hook->meter)) return;
    if (TL_UNLIKELY((uintptr_t)hook->at_entry | (uintptr_t)hook->at_exit)) tl_call_inspect(call, tap, false);
    call->start = tl_meter_read(hook->meter, thread);
    atomic_signal_fence(memory_order_seq_cst);
    call->is_running = true;
}

/* Closes the thread's innermost call. */
TL_ALWAYS_INLINE void tl_call_close(struct tl_thread *thread, enum tl_ending ending,
                                    const struct tl_tap *tap) {
    struct tl_call *call = &thread->calls[thread->depth - 1];
    if (TL_LIKELY(tl_call_has_profile(call) && call->is_running)) {
        if (TL_UNLIKELY(ending == TL_UNSEEN)) {
            tl_add(&call->node->figures->unmeasured, 1);
        } else {
            call->end = tl_meter_read(call->hook->meter, thread);
            uint64_t cost = call->end - call->start;
            call->is_running = false;
            if (TL_UNLIKELY(call->hook->at_exit) && ending == TL_RETURNED) tl_call_inspect(call, tap, true);
            tl_call_add_cost(call, cost, cost);
        }
    }
    tl_call_pop(thread, call);
}

#endif
