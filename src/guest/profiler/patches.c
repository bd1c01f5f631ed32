/* Keeps in place just the patches that are needed. */
#include "guest/profiler/live.h"

#include "code/plan/instruction.h"
#include "core/base/seccomp.h"
#include "core/base/syscall.h"
#include "guest/patch/stop.h"

#include <errno.h>

bool tl_live_may_call(long number) {
    static const struct tl_trial_call calls[] = {{SYS_ptrace, 0},
                                                 {SYS_sched_setattr, 0},
                                                 {SYS_sched_setaffinity, 0},
                                                 {SYS_process_vm_readv, 0},
                                                 {SYS_perf_event_open, 0}};
    static uint64_t fatal;
    static bool has_tried;
    if (!has_tried) fatal = tl_seccomp_fatal_calls(calls, TL_COUNT(calls));
    has_tried = true;
    for (size_t i = 0; i < TL_COUNT(calls); i++)
        if (calls[i].number == number && fatal >> i & 1) return false;
    return true;
}

static bool changes(const struct tl_live_plan *plan) {
    return plan->area.start && !plan->module->is_gone && plan->is_needed != plan->is_applied;
}

/* A thread at a patch point is safe whether it finds the jump or the instruction. */
static bool is_in_the_way(void *context, uint64_t pc) {
    (void)context;
    for (const struct tl_live_plan *plan = tl_live.plans; plan; plan = plan->next) {
        uint64_t address = pc - plan->module->bias;
        if (!changes(plan) || !tl_claims_hold(&plan->state->claims, address)) continue;
        const struct tl_edit *edits = tl_plan_edits(plan->state->plan);
        bool is_patch_point = false;
        for (const struct tl_edit *edit = edits; edit < edits + plan->state->plan->edit_count; edit++)
            is_patch_point |= edit->address == address && !edit->is_island;
        if (!is_patch_point) return true;
    }
    return false;
}

struct change {
    bool threads_run;
    int result;
};

static void change_code(void *context) {
    struct change *change = context;
    for (struct tl_live_plan *plan = tl_live.plans; plan; plan = plan->next) {
        const struct tl_plan *patch = plan->state->plan;
        if (!changes(plan)) continue;
        int result = -EBUSY;
        if (!change->threads_run || patch->running)
            result = plan->is_needed ? tl_patch_commit(patch, plan->module->bias, &plan->area, patch->running)
                                     : tl_patch_revert(patch, plan->module->bias, change->threads_run, true);
        if (!result) plan->is_applied = plan->is_needed;
        /* A patch that cannot be taken back only costs a little time. */
        if (result && plan->is_needed) change->result = result;
    }
}

/* glibc gives the kernel this address with every handler. */
uint64_t tl_live_signal_return(void) {
    struct {
        uint64_t handler, flags, restorer, mask;
    } action = {0};
    for (int signal = 1; signal < NSIG && !action.restorer; signal++)
        TL_SYSCALL(rt_sigaction, signal, 0, (long)&action, sizeof action.mask);
    return action.restorer;
}

static bool may_stop_threads(void) {
    return tl_live_may_call(SYS_ptrace) && tl_live_may_call(SYS_sched_setattr) &&
           tl_live_may_call(SYS_sched_setaffinity) && tl_live_may_call(SYS_process_vm_readv);
}

static int apply(void *context) {
    (void)context;
    struct change change = {0};
    const struct tl_live_plan *plan = tl_live.plans;
    while (plan && !changes(plan)) plan = plan->next;
    if (!plan) return 0;
    change.threads_run =
        TL_JUMP_FITS_ANYWHERE || !may_stop_threads() ||
        tl_stop_threads(&(struct tl_stop){is_in_the_way, change_code, &change, tl_live_signal_return()}) != 0;
    if (change.threads_run) change_code(&change);
    return change.result;
}

static bool never(void *context, uint64_t pc) {
    (void)context;
    (void)pc;
    return false;
}

static void do_nothing(void *context) {
    (void)context;
}

/* Where every edit is one instruction, threads never need to be stopped. */
bool tl_live_can_stop(void) {
    return !TL_JUMP_FITS_ANYWHERE && may_stop_threads() &&
           tl_stop_threads(&(struct tl_stop){.is_in_the_way = never, .work = do_nothing}) == 0;
}

static void need(struct tl_live_plan *plan) {
    if (plan->is_needed) return;
    plan->is_needed = true;
    TL_EACH (other, &plan->needs) need(*other);
}

const char *tl_live_update_patches(void) {
    for (struct tl_live_plan *plan = tl_live.plans; plan; plan = plan->next) plan->is_needed = false;
    for (struct tl_live_plan *plan = tl_live.plans; plan && tl_live.listener_count; plan = plan->next) {
        if (plan->is_common) need(plan);
        TL_EACH (function, &plan->functions)
            if ((*function)->listeners) need(plan);
    }
    int result = tl_live_hold_modules(apply, NULL);
    tl_live_forget();
    if (result == -EBUSY) return "another thread stays in the bytes that would change, or cannot be stopped";
    return result ? "its code cannot be made writable" : NULL;
}
