#include "guest/profiler/interruptions.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "guest/profiler/calls.h"
#include "guest/profiler/readings.h"
#include "guest/profiler/user_code.h"

static struct tl_interruption *entry_for(struct tl_thread *thread, const struct tl_hook *hook) {
    struct tl_interruption *entry = thread->interruptions;
    uint64_t generation = hook->profile->generation;
    for (; entry < thread->interruptions + thread->interruption_count; entry++)
        if (entry->hook == hook && entry->generation == generation) return entry;
    if (thread->interruption_count == TL_MAX_INTERRUPTIONS) return NULL;
    *entry = (struct tl_interruption){.hook = hook, .profile = hook->profile, .generation = generation};
    thread->interruption_count++;
    return entry;
}

static void enter(struct tl_thread *thread, const struct tl_live_function *function, uintptr_t sp) {
    for (const struct tl_listener *listener = function->listeners; listener; listener = listener->next) {
        struct tl_interruption *entry = entry_for(thread, listener->hook);
        if (!entry) continue;
        entry->calls++;
        if (entry->sp || !listener->hook->meter) continue;
        entry->sp = sp;
        entry->start = tl_meter_read(listener->hook->meter, thread);
    }
}

static void leave(struct tl_thread *thread, uintptr_t sp, bool landed) {
    for (struct tl_interruption *entry = thread->interruptions + thread->interruption_count;
         entry-- > thread->interruptions;) {
        if (!entry->sp || (landed ? entry->sp >= sp : entry->sp != sp)) continue;
        uint64_t cost = tl_meter_read(entry->hook->meter, thread) - entry->start;
        entry->total += cost;
        entry->worst = TL_MAX(entry->worst, cost);
        entry->sp = 0;
    }
}

/* Whether code at `sp` is a signal handler's, and was not called by the user code that runs below `base`. The
 * kernel leaves a context on the stack. One that an earlier signal left holds the mask that is in force now.
 */
static bool signal_came_between(uintptr_t sp, uintptr_t base) {
    enum { STACK_REACH = 1 << 20 };
    if (base - sp > STACK_REACH) return true;
    for (uintptr_t at = TL_ROUND_UP(sp, 16); at + TL_LEAST_SIGNAL_FRAME < base; at += 16) {
        const ucontext_t *context = (const ucontext_t *)at;
        if (!tl_is_signal_context(context)) continue;
        /* What lies between an alternate stack and the thread's own may not be readable. */
        uintptr_t other = (uintptr_t)context->uc_stack.ss_sp;
        if (sp - other < context->uc_stack.ss_size && base - other >= context->uc_stack.ss_size) return true;
        uint64_t mask = 0;
        TL_SYSCALL(rt_sigprocmask, SIG_BLOCK, 0, (long)&mask, sizeof mask);
        if (mask != context->uc_sigmask.__val[0]) return true;
    }
    return false;
}

void tl_interruptions_note(struct tl_thread *thread, const struct tl_live_function *function,
                           const struct tl_tap *tap) {
    uintptr_t sp = tl_tap_sp(tap);
    uint32_t kind = tl_tap_kind(tap);
    bool lands = kind == TL_SLOT_JUMP || kind == TL_SLOT_CATCH;
    bool abandons_probe = lands && sp > thread->probe_sp;
    if (thread->blocks_signals || (!function && !thread->interruption_count && !abandons_probe)) return;
    if (function && tl_local.muted && !signal_came_between(sp, thread->probe_sp)) return;
    uint64_t signals = tl_signals_block();
    thread->blocks_signals = true;
    if (function) enter(thread, function, sp);
    if (lands || kind == TL_SLOT_END || kind == TL_SLOT_RETURN) leave(thread, sp, lands);
    thread->blocks_signals = false;
    if (abandons_probe) {
        tl_local.muted = 0;
        tl_calls_prune(thread);
        tl_interruptions_add(thread);
        thread->probe_sp = 0;
    }
    tl_signals_restore(signals);
}

/* Whether it came between the two readings of a call of the same function, which may just have ended. */
static bool is_covered(const struct tl_thread *thread, const struct tl_interruption *entry) {
    for (size_t i = 0; i < thread->capacity; i++) {
        const struct tl_call *call = &thread->calls[i];
        if (i > thread->depth && (!call->sp || call->sp != call[-1].sp)) break;
        if (call->hook == entry->hook && call->is_outermost && call->start <= entry->start &&
            (i < thread->depth || entry->start < call->end))
            return true;
    }
    return false;
}

void tl_interruptions_add(struct tl_thread *thread) {
    for (uint32_t i = 0; i < thread->interruption_count; i++)
        thread->interruptions[i].is_covered = is_covered(thread, &thread->interruptions[i]);
    while (thread->interruption_count) {
        const struct tl_interruption *entry = &thread->interruptions[--thread->interruption_count];
        if (entry->generation == entry->profile->generation) tl_calls_add(thread, entry);
    }
}
