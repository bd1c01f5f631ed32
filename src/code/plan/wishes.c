#include "code/plan/wishes.h"

#include "code/plan/body.h"
#include "code/plan/callees.h"
#include "code/plan/instruction.h"
#include "code/symbols/linkage.h"
#include "core/base/compiler.h"
#include "core/base/search.h"
#include "core/protocol/meters.h"

#include <string.h>

bool tl_is_no_function(struct tl_planner *planner, uint32_t function) {
    if (tl_is_own_function(planner->module, &tl_module_functions(planner->module)->items[function]))
        return true;
    return tl_module_functions(planner->module)->items[function].start == planner->module->entry ||
           tl_planner_survey(planner)->surveyed[function].is_fragment;
}

static void hook_choices(struct tl_wish_list *list, uint32_t resolver, uint32_t site) {
    struct tl_callees choices = {0};
    tl_find_choices(list, resolver, &choices);
    TL_EACH (choice, &choices.found) {
        struct tl_wish *wish = tl_wish_for(list, choice->function);
        if (wish && !wish->site) wish->site = site;
    }
    TL_RELEASE(&choices.found);
}

void tl_wish_matches(struct tl_wish_list *list, const struct tl_matches *matches,
                     uint32_t (*site_for)(void *context, const struct tl_match *match), void *context) {
    TL_EACH (match, matches) {
        const struct tl_function *function =
            &tl_module_functions(list->planner->module)->items[match->function];
        if (!match->by_exact_name && tl_is_no_function(list->planner, match->function)) continue;
        uint32_t site = site_for(context, match);
        struct tl_wish *wish = function->is_resolver ? NULL : tl_wish_for(list, match->function);
        if (wish) wish->site = site;
        if (function->is_resolver) hook_choices(list, match->function, site);
    }
}

static const struct support {
    const char *symbol;
    enum tl_intercept intercept; /* with none, it switches contexts */
    bool anywhere;               /* else just in the C library and loader, not in what wraps them */
} supports[] = {
    {"_dl_debug_state", TL_INTERCEPT_LOADER, false},
    {"_dl_find_object", TL_INTERCEPT_FIND_OBJECT, false},
    {"execve", TL_INTERCEPT_EXECVE, false},
    {"execveat", TL_INTERCEPT_EXECVEAT, false},
    {"fexecve", TL_INTERCEPT_FEXECVE, false},
    {"prctl", TL_INTERCEPT_PRCTL, false},
    {"mlockall", TL_INTERCEPT_MLOCKALL, false},
    {"clone", TL_INTERCEPT_CLONE, false},
    {"syscall", TL_INTERCEPT_SYSCALL, false},
    {TL_SWAP_CALLS_SETCONTEXT ? "setcontext" : "swapcontext", TL_INTERCEPT_NONE, false},
    {"setcontext", TL_INTERCEPT_NONE, false},
    {"jump_fcontext", TL_INTERCEPT_NONE, true},
    {"ontop_fcontext", TL_INTERCEPT_NONE, true},
    {"sigaltstack", TL_INTERCEPT_SIGALTSTACK, false},
    {"__ctype_init", TL_INTERCEPT_THREAD_BEGIN, false},
    {"__call_tls_dtors", TL_INTERCEPT_THREAD_END, false},
};

void tl_wish_support(struct tl_wish_list *list, bool for_agent) {
    struct tl_module *module = list->planner->module;
    for (const struct support *support = supports; support < supports + TL_COUNT(supports); support++) {
        uint64_t address = 0;
        if (!for_agent && support->intercept && support->intercept != TL_INTERCEPT_FIND_OBJECT) continue;
        if (!support->anywhere && !tl_module_is_runtime(module) && !module->is_static) continue;
        if (!tl_module_exports(module, support->symbol, &address, 1)) continue;
        struct tl_wish *wish = tl_wish_for(list, tl_function_index(module, address));
        if (!wish) continue;
        wish->intercept = (uint8_t)support->intercept;
        wish->switches = !support->intercept;
        wish->keeps_return = strcmp(support->symbol, "ontop_fcontext") == 0;
        wish->follow = true; /* there is no second chance */
    }
    tl_wish_unwinders(list);
}

void tl_wish_allocation_counts(struct tl_wish_list *list) {
    static const char *const symbols[] = {TL_ALLOCATING_FUNCTIONS};
    struct tl_module *module = list->planner->module;
    for (size_t i = 0; i < TL_COUNT(symbols); i++) {
        uint64_t address = 0;
        if (!tl_module_exports(module, symbols[i], &address, 1)) continue;
        struct tl_wish *wish = tl_wish_for(list, tl_function_index(module, address));
        if (wish) wish->allocates = wish->follow = true;
    }
}

static void follow(struct tl_callees *callees) {
    TL_EACH (callee, &callees->found) {
        struct tl_wish *wish = tl_wish_for(callee->list, callee->function);
        if (!wish || wish->follow || wish->site) continue;
        wish->follow = true;
        size_t place = (size_t)(wish - callee->list->wishes.items);
        callee->list->followed = TL_MIN(callee->list->followed, place);
    }
    TL_RELEASE(&callees->found);
}

void tl_wish_target(const struct tl_process_wishes *process, struct tl_wish_list *list, uint64_t address) {
    struct tl_callees callees = {0};
    tl_find_callees(process, list, address, &callees);
    follow(&callees);
}

static void find_linked(const struct tl_process_wishes *process, struct tl_wish_list *list,
                        struct tl_link link, struct tl_callees *callees) {
    (link.to == TL_NO_FUNCTION ? tl_find_slot_callees : tl_find_callees)(process, list, link.address,
                                                                         callees);
}

/* The survey may have taken data for a jump, and what seems to run on may never do so. To follow such a link
 * to unlisted code could patch data. Left out here, it is followed if it is ever taken. */
static bool is_trusted(const struct tl_survey *survey, uint32_t function, const struct tl_link *link) {
    if (link->to == TL_NO_FUNCTION || tl_survey_is_unlisted(survey, function) ||
        tl_function_at(survey->module, link->address))
        return true;
    struct tl_body body = {0};
    bool found = false;
    if (tl_body_read(survey, function, &body)) body.steps.count = 0;
    TL_EACH (step, &body.steps)
        found |= step->exit == TL_EXIT_TAIL && step->instruction.target == link->address;
    TL_RELEASE(&body.steps);
    return found;
}

static void follow_links(const struct tl_process_wishes *process, struct tl_wish_list *list,
                         uint32_t function) {
    const struct tl_survey *survey = tl_planner_survey(list->planner);
    struct tl_callees callees = {0};
    for (uint32_t piece = function; piece != TL_NO_FUNCTION; piece = survey->surveyed[piece].next_fragment) {
        for (uint32_t i = survey->surveyed[piece].first_link; i < survey->surveyed[piece + 1].first_link; i++)
            find_linked(process, list, survey->links.items[i], &callees);
        size_t other =
            TL_FIRST_WHERE(i, survey->other_links.count, survey->other_links.items[i].from >= piece);
        for (; other < survey->other_links.count && survey->other_links.items[other].from == piece; other++)
            if (is_trusted(survey, function, &survey->other_links.items[other]))
                find_linked(process, list, survey->other_links.items[other], &callees);
    }
    follow(&callees);
}

void tl_wish_tail_calls(const struct tl_process_wishes *process) {
    for (bool busy = true; busy;) {
        busy = false;
        for (struct tl_wish_list *list = process->lists; list < process->lists + process->count; list++) {
            while (list->followed < list->wishes.count) {
                struct tl_wish wish = list->wishes.items[list->followed++];
                if (wish.site || wish.follow) follow_links(process, list, wish.function);
                busy = true;
            }
        }
    }
}

static bool is_in_middle(const struct tl_wish_list *list, uint64_t address) {
    const struct tl_function *function = tl_function_at(list->planner->module, address);
    return function && function->start != address;
}

struct tl_tail_outcome tl_wished_outcome(const struct tl_process_wishes *process, struct tl_wish_list *list,
                                         uint64_t address) {
    struct tl_callees callees = {0};
    tl_find_callees(process, list, address, &callees);
    bool is_unknown = callees.maybe_others || (!callees.found.count && !callees.maybe_vdso);
    struct tl_tail_outcome outcome = {.target = is_unknown || callees.maybe_vdso ? TL_TARGET_LOST
                                                                                 : TL_TARGET_FOLLOWED,
                                      .may_be_called = !is_unknown};
    TL_EACH (callee, &callees.found) {
        uint32_t target = TL_TARGET_LOST;
        tl_patch_state_target(callee->list->state, callee->function, &target);
        outcome.target = TL_MAX(outcome.target, target);
        if (target != TL_TARGET_LOST ||
            (outcome.may_be_called && tl_callee_is_plain(callee, !is_in_middle(list, address))))
            continue;
        outcome = (struct tl_tail_outcome){target, false, callee->list, callee->function};
    }
    TL_RELEASE(&callees.found);
    return outcome;
}

uint32_t tl_wished_target(const struct tl_process_wishes *process, struct tl_wish_list *list,
                          uint64_t address) {
    return tl_wished_outcome(process, list, address).target;
}
