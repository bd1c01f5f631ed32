/* Makes the plans for this process's own code. */
#include "guest/profiler/live.h"

#include "core/base/cpu.h"

#include <errno.h>
#include <string.h>

static const char *const NO_STUBS = "its stubs could not be mapped, or its code differs from its file";
static const char *const NO_ROOM_WHILE_RUNNING = "it has no room for a jump while other threads run, and "
                                                 "ptrace may not stop them; hook it before they start";

/* Our sites have other numbers than a recorder's, whose probes we may see too. */
static uint32_t next_site = TL_FIRST_GUEST_SITE;

typedef TL_ARRAY(struct tl_live_plan *) live_plans;

static void give_sites(struct tl_live_module *module, struct tl_wish_list *list) {
    TL_EACH (wish, &list->wishes) {
        struct tl_live_function *function = tl_live_function(module, wish->function);
        if (!wish->site && !wish->follow) continue;
        /* It may be hooked later, and cannot be planned again. */
        wish->follow = !wish->entry_only;
        if (!function->site && next_site < TL_MAX_SITES) tl_live_give_site(function, next_site++);
        wish->site = function->site;
        function->refusal = function->site ? NULL : "too many functions have been hooked";
        function->hides_tail_calls = wish->entry_only;
    }
}

static int prepare(void *context) {
    struct tl_live_plan *plan = context;
    return plan->module->is_gone
               ? -ESTALE
               : tl_patch_prepare(plan->state->plan, plan->module->bias, tl_tap_routines, &plan->area);
}

static struct tl_live_plan *plan_module(struct tl_live_module *module, struct tl_wish_list *list,
                                        bool running) {
    give_sites(module, list);
    tl_live_note_changes(module);
    struct tl_patch_state *state =
        tl_planner_plan(module->planner, &(struct tl_plan_request){module->state, list->wishes.items,
                                                                   list->wishes.count, .running = running});
    struct tl_live_plan *plan = TL_NEW(struct tl_live_plan);
    *plan = (struct tl_live_plan){.next = tl_live.plans, .module = module, .state = state};
    bool failed = state->plan->area_size && tl_live_hold_modules(prepare, plan);
    TL_EACH (wish, &list->wishes) {
        struct tl_live_function *function = tl_live_function(module, wish->function);
        function->plan = plan;
        TL_PUSH(&plan->functions, function);
        if (failed) function->refusal = NO_STUBS;
        if (failed) tl_map_set(&state->targets, wish->function, TL_TARGET_LOST + 1);
    }
    TL_EACH (refusal, &state->refusals)
        tl_live_function(module, refusal->function)->refusal =
            running && strstr(refusal->reason, "no room") ? NO_ROOM_WHILE_RUNNING : refusal->reason;
    if (plan->area.start && tl_live.agent) tl_live.agent->adopt(&plan->area);
    list->state = module->state = state;
    tl_live.plans = plan;
    return plan;
}

static void add_met(struct tl_live_module *module, const struct tl_wish_list *list, live_plans *plans) {
    for (size_t i = 0; i < list->met.capacity; i++) {
        if (!list->met.entries[i].value) continue;
        struct tl_live_plan *plan = tl_live_function(module, (uint32_t)list->met.entries[i].key)->plan;
        bool is_listed = !plan;
        TL_EACH (listed, plans) is_listed |= *listed == plan;
        if (!is_listed) TL_PUSH(plans, plan);
    }
}

void tl_live_plan(const struct tl_process_wishes *process, bool is_common) {
    tl_wish_tail_calls(process);
    live_plans plans = {0};
    int running = -1;
    TL_EACH (module, &tl_live.modules) {
        struct tl_wish_list *list = tl_live_list(process, *module);
        if (!list || !list->wishes.count) continue;
        if (running < 0) running = !tl_live_can_stop();
        TL_PUSH(&plans, plan_module(*module, list, running));
    }
    size_t made = plans.count;
    TL_EACH (module, &tl_live.modules)
        if (tl_live_list(process, *module)) add_met(*module, tl_live_list(process, *module), &plans);
    for (size_t i = 0; i < plans.count; i++) {
        plans.items[i]->is_common |= is_common;
        for (size_t j = 0; i < made && j < plans.count; j++) TL_PUSH(&plans.items[i]->needs, plans.items[j]);
    }
    TL_RELEASE(&plans);
}

/* Plans the places where exceptions land and contexts switch, and the unwinder's way into stubs. An agent has
 * all that already. */
static void plan_support(void) {
    struct tl_process_wishes process = tl_live_wishes();
    TL_EACH (module, &tl_live.modules) {
        struct tl_wish_list *list = tl_live_list(&process, *module);
        if (!list || (*module)->is_supported) continue;
        (*module)->is_supported = true;
        tl_wish_support(list, false);
    }
    tl_live_plan(&process, true);
    tl_live_wishes_release(&process);
}

static void wish_for_hook(const struct tl_process_wishes *process, struct tl_live_function *function) {
    struct tl_wish_list *list = tl_live_list(process, function->module);
    uint64_t agent_site = tl_map_get(&function->module->agent_sites, function->index);
    if (tl_has_shadow_stack())
        function->refusal = "the thread runs with a shadow stack, which allows no hook";
    if (!list) function->refusal = "its library has been unloaded";
    if (function->site || function->plan || !list || tl_has_shadow_stack()) return;
    if (agent_site > 1) {
        tl_live_give_site(function, (uint32_t)agent_site - 1);
    } else if (agent_site) {
        TL_PUSH(&list->wishes, (struct tl_wish){.function = function->index, .site = 1, .entry_only = true});
    } else {
        struct tl_wish *wish = tl_wish_for(list, function->index);
        if (wish) wish->site = 1;
    }
}

void tl_engine_plan(const tl_live_functions *functions) {
    if (!tl_live.agent && !tl_has_shadow_stack()) plan_support();
    struct tl_process_wishes process = tl_live_wishes();
    TL_EACH (function, functions) wish_for_hook(&process, *function);
    tl_live_plan(&process, false);
    tl_live_wishes_release(&process);
    TL_EACH (function, functions)
        if (!(*function)->site && !(*function)->refusal)
            (*function)->refusal = "the profiler itself needs to patch it";
}

/* Leaves the function as it was before any plan since `kept` was begun. */
static void unplan(struct tl_live_function *function, const struct tl_live_plan *kept) {
    while (kept && kept != function->plan) kept = kept->next;
    bool has_agents_site = !function->plan && tl_map_get(&function->module->agent_sites, function->index) > 1;
    if (kept || has_agents_site) return;
    function->site = 0;
    function->plan = NULL;
    function->refusal = NULL;
}

/* None of these plans has been applied. Their stubs stay mapped, as the agent may know of them. */
static void drop_plans_since(struct tl_live_plan *kept) {
    tl_live.plans = kept;
    TL_EACH (item, &tl_live.modules) {
        struct tl_live_module *module = *item;
        module->is_stale = true;
        module->state = module->kept_state;
        module->is_supported = module->was_supported;
        for (size_t i = 0; i < module->functions.capacity; i++)
            if (module->functions.entries[i].value)
                unplan((struct tl_live_function *)module->functions.entries[i].value, kept);
    }
}

int tl_engine_attempt(int (*work)(void *context), void *context) {
    struct tl_live_plan *kept = tl_live.plans;
    TL_EACH (module, &tl_live.modules) {
        (*module)->kept_state = (*module)->state;
        (*module)->was_supported = (*module)->is_supported;
    }
    int result = tl_attempt(NULL, work, context);
    if (result == -ENOMEM) drop_plans_since(kept);
    return result;
}
