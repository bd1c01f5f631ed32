#include "code/plan/probes.h"

#include "code/plan/system_calls.h"
#include "core/protocol/coroutine_intercepts.h"
#include "core/ring/coroutine_events.h"
#include "core/ring/followed_site.h"
#include "core/ring/slot.h"

static uint32_t landing_at(const struct tl_probed_function *function,
                           const struct tl_instruction *instruction) {
    if (!function->wish.has_landing) return 0;
    return (uint32_t)tl_map_get(&function->planner->landings, instruction->address);
}

static uint32_t system_call_bits(const struct tl_probed_function *function, uint64_t address) {
    return function->wish.watches_calls ? (uint32_t)tl_map_get(&function->planner->system_calls, address) : 0;
}

static bool runs_into_system_call(const struct tl_probed_function *function,
                                  const struct tl_instruction *instruction) {
    return tl_goes_on(instruction) && instruction->flow != TL_FLOW_CALL && instruction->movable &&
           system_call_bits(function, tl_end_of(instruction)) & TL_AT_CALL;
}

static bool jumps_to_system_call(const struct tl_probed_function *function,
                                 const struct tl_instruction *instruction) {
    return instruction->is_direct && instruction->flow != TL_FLOW_CALL && instruction->movable &&
           system_call_bits(function, instruction->target) & TL_AT_CALL;
}

static bool is_beside_system_call(const struct tl_probed_function *function,
                                  const struct tl_instruction *instruction) {
    return system_call_bits(function, instruction->address) & TL_AFTER_CALL ||
           runs_into_system_call(function, instruction) || jumps_to_system_call(function, instruction);
}

void tl_probes_need(const struct tl_probed_function *function, const struct tl_body *body, bool *needed) {
    const struct tl_wish *wish = &function->wish;
    bool entry = wish->site || wish->allocates || wish->intercept || wish->switches || wish->coroutine;
    bool exits = !wish->entry_only && (wish->site || wish->follow || wish->switches || wish->coroutine);
    uint32_t patch_point = body->entry + body->steps.items[body->entry].instruction.is_landing_pad;
    for (uint32_t i = 0; i < body->steps.count; i++) {
        const struct tl_step *step = &body->steps.items[i];
        /* A loop back to the first instruction is no call, so it must go past the entry's probes. */
        bool is_at_entry = i == body->entry || i == patch_point || step->target == body->entry ||
                           step->target == patch_point;
        needed[i] = (entry && is_at_entry) || (exits && (step->exit || step->fall_through)) ||
                    landing_at(function, &step->instruction) ||
                    is_beside_system_call(function, &step->instruction);
    }
}

static struct tl_probe *add(struct tl_probes *probes, enum tl_routine routine, uint32_t tag) {
    probes->items[probes->count] = (struct tl_probe){.routine = routine, .tag = tag};
    return &probes->items[probes->count++];
}

static struct tl_probes probes_for_return(const struct tl_wish *wish, bool popped) {
    struct tl_probes probes = {0};
    if (wish->switches) add(&probes, TL_ROUTINE_EVENT, TL_TAG(TL_SLOT_RESUME, 0));
    if (wish->site)
        add(&probes, TL_ROUTINE_EVENT, TL_TAG(TL_SLOT_END, wish->site));
    else if (wish->follow)
        add(&probes, TL_ROUTINE_IF_PENDING, TL_TAG(TL_SLOT_RETURN, 0));
    for (unsigned i = 0; i < probes.count; i++) probes.items[i].popped = popped;
    return probes;
}

static uint32_t target_of(const struct tl_probed_function *function, const struct tl_move *move) {
    const struct tl_survey *survey = function->planner->survey;
    uint32_t target = TL_TARGET_LOST;
    if (move->exit != TL_EXIT_TAIL) return target;
    uint32_t callee = tl_survey_function_at(survey, move->instruction.target);
    if (callee == TL_NO_FUNCTION) return target;
    if (survey->surveyed[callee].owner != TL_NO_FUNCTION) callee = survey->surveyed[callee].owner;
    tl_patch_state_target(function->state, callee, &target);
    return target;
}

static bool is_function_start(const struct tl_probed_function *function, uint64_t address) {
    const struct tl_survey *survey = function->planner->survey;
    return survey->functions->items[tl_survey_function_at(survey, address)].start == address;
}

static struct tl_probes probes_for_tail(const struct tl_probed_function *function,
                                        const struct tl_move *move) {
    struct tl_probes probes = {0};
    uint32_t site = function->wish.site;
    uint32_t target = target_of(function, move);
    /* Whether a hook is still there can only be known at the time. And the guest may have a way to see the
     * end of code that no plan watches, or else says why not. */
    bool may_be_off = function->undoable && (target == TL_TARGET_HOOKED || target == TL_TARGET_FOLLOWED) &&
                      is_function_start(function, move->instruction.target);
    bool is_direct = move->exit == TL_EXIT_TAIL && (may_be_off || target == TL_TARGET_LOST);
    if (move->exit == TL_EXIT_INDIRECT || move->exit == TL_EXIT_PLT || is_direct) {
        struct tl_probe *probe =
            site ? add(&probes, TL_ROUTINE_INDIRECT, TL_TAG(TL_SLOT_TAIL, site))
                 : add(&probes, TL_ROUTINE_INDIRECT_IF_PENDING, TL_TAG(TL_SLOT_ESCAPE, 0));
        probe->is_direct = is_direct;
        if (move->exit == TL_EXIT_PLT)
            probe->slot = tl_plt_slot(function->planner->module, move->instruction.target);
    } else if (site) {
        add(&probes, target == TL_TARGET_HOOKED ? TL_ROUTINE_TAIL : TL_ROUTINE_TAIL_PENDING,
            TL_TAG(TL_SLOT_TAIL, site));
    }
    return probes;
}

static struct tl_probes probes_for_exit(const struct tl_probed_function *function,
                                        const struct tl_move *move) {
    const struct tl_wish *wish = &function->wish;
    /* Boost's jump_fcontext returns by a pop and a jump. */
    if (move->exit == TL_EXIT_RETURN || (wish->switches && move->exit == TL_EXIT_INDIRECT))
        return probes_for_return(wish, move->exit != TL_EXIT_RETURN && !wish->keeps_return);
    return wish->site || wish->follow ? probes_for_tail(function, move) : (struct tl_probes){0};
}

static struct tl_probes probes_for_system_call(const struct tl_probed_function *function, uint64_t address) {
    struct tl_probes probes = {0};
    add(&probes, TL_ROUTINE_SYSTEM_CALL, system_call_bits(function, address) & TL_PROBE_CANCELLABLE)
        ->address = address;
    return probes;
}

static struct tl_probes probes_leaving(const void *function, const struct tl_move *move) {
    if (!runs_into_system_call(function, &move->instruction)) return (struct tl_probes){0};
    return probes_for_system_call(function, tl_end_of(&move->instruction));
}

static struct tl_probes probes_arriving(const void *function, const struct tl_move *move) {
    struct tl_probes probes = {0};
    uint32_t bits = system_call_bits(function, move->instruction.address);
    if (bits & TL_AFTER_CALL) add(&probes, TL_ROUTINE_SYSTEM_CALL, TL_PROBE_AFTER);
    return probes;
}

static struct tl_probes probes_before(const void *context, const struct tl_move *move) {
    const struct tl_probed_function *function = context;
    const struct tl_wish *wish = &function->wish;
    struct tl_probes probes = {0};
    if (!move->exit && jumps_to_system_call(function, &move->instruction))
        return probes_for_system_call(function, move->instruction.target);
    uint32_t landing = landing_at(function, &move->instruction);
    if (landing) add(&probes, TL_ROUTINE_EVENT, TL_TAG(landing, 0));
    if (landing || !move->exit) return probes;
    if (wish->coroutine == TL_INTERCEPT_CONTINUE)
        add(&probes, TL_ROUTINE_EVENT, TL_TAG(TL_SLOT_YIELD, 0));
    else if (wish->coroutine && move->exit == TL_EXIT_RETURN)
        add(&probes, TL_ROUTINE_INTERCEPT, wish->coroutine | TL_POLL_ENDS);
    struct tl_probes own = probes_for_exit(function, move);
    for (unsigned i = 0; i < own.count; i++) probes.items[probes.count++] = own.items[i];
    return probes;
}

struct tl_probe_source tl_probes_of(const struct tl_probed_function *function) {
    const struct tl_wish *wish = &function->wish;
    struct tl_probe_source source = {.early_return = probes_for_return(wish, false),
                                     .before = probes_before,
                                     .arriving = probes_arriving,
                                     .leaving = probes_leaving,
                                     .context = function};
    if (function->undoable && !wish->intercept && !wish->allocates && !wish->switches && !wish->has_landing &&
        !wish->coroutine && !wish->watches_calls)
        source.undoable_site = wish->site || !wish->follow ? wish->site : TL_FOLLOWED_SITE;
    bool is_part = function->planner->survey->functions->items[wish->function].is_part;
    if (wish->intercept >= TL_FIRST_WRAP) {
        /* The function runs further down the stack, hook and all. A tail call to it ends up here. */
        add(&source.wrap, TL_ROUTINE_INTERCEPT, wish->intercept);
        if (wish->site) source.early_return.items[0].tag = TL_TAG(TL_SLOT_RETURN, 0);
    }
    if (wish->coroutine & TL_INTERCEPT_POLL) add(&source.entry, TL_ROUTINE_INTERCEPT, wish->coroutine);
    if (wish->site)
        add(&source.entry, TL_ROUTINE_EVENT,
            TL_TAG(is_part ? TL_SLOT_BEGIN_PART : TL_SLOT_BEGIN, wish->site));
    if (wish->coroutine == TL_INTERCEPT_CONTINUE) add(&source.entry, TL_ROUTINE_INTERCEPT, wish->coroutine);
    if (wish->allocates) add(&source.entry, TL_ROUTINE_INTERCEPT, TL_INTERCEPT_COUNT_ALLOCATION);
    if (wish->switches) add(&source.entry, TL_ROUTINE_EVENT, TL_TAG(TL_SLOT_SUSPEND, 0));
    if (wish->intercept && !source.wrap.count) add(&source.entry, TL_ROUTINE_INTERCEPT, wish->intercept);
    return source;
}
