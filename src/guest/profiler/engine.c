/* Finds functions for the profiler's owners, and switches their hooks on and off. */
#include "guest/profiler/live.h"

#include "code/plan/callees.h"
#include "core/base/own_module.h"
#include "guest/profiler/threads.h"

#include <errno.h>

static void add_callees(struct tl_callees *callees, tl_live_functions *found) {
    TL_EACH (callee, &callees->found)
        TL_EACH (module, &tl_live.modules)
            if ((*module)->planner == callee->list->planner)
                TL_PUSH(found, tl_live_function(*module, callee->function));
    TL_RELEASE(&callees->found);
}

const char *tl_engine_find(const void *address, tl_live_functions *found) {
    tl_live_refresh();
    struct tl_live_module *module = tl_live_module_at((uintptr_t)address);
    if (!module) return "it is in no program or library whose file can be read";
    uint64_t own = (uintptr_t)address - module->bias;
    struct tl_module *file = module->planner->module;
    const struct tl_function *function = tl_function_at(file, own);
    if (function && function->start != own) return "no function begins at that address";
    if (function && tl_is_own_function(file, function)) return "it is tickline's own";
    struct tl_process_wishes process = tl_live_wishes();
    struct tl_callees callees = {0};
    tl_find_callees(&process, tl_live_list(&process, module), own, &callees);
    add_callees(&callees, found);
    tl_live_wishes_release(&process);
    return found->count ? NULL : "no function begins at that address";
}

static void add_matches(struct tl_live_module *module, struct tl_filter *filter, tl_live_functions *found) {
    struct tl_module *file = module->planner->module;
    struct tl_matches matches = {0};
    struct tl_wish_list list = {.planner = module->planner};
    struct tl_callees callees = {0};
    tl_filter_match(filter, file, module->path[0] ? module->path : program_invocation_name, false, &matches);
    TL_EACH (match, &matches) {
        const struct tl_function *function = &tl_module_functions(file)->items[match->function];
        if (tl_is_no_function(module->planner, match->function)) continue;
        if (function->is_resolver)
            tl_find_choices(&list, match->function, &callees);
        else
            TL_PUSH(&callees.found, (struct tl_callee){&list, match->function});
    }
    add_callees(&callees, found);
    TL_RELEASE(&matches);
}

int tl_engine_match(const char *pattern, tl_live_functions *found) {
    struct tl_filter *filter = tl_filter_new();
    int result = tl_filter_add(filter, pattern, false, NULL) ? -EINVAL : 0;
    tl_live_refresh();
    TL_EACH (module, &tl_live.modules)
        if (!result && (*module)->planner) add_matches(*module, filter, found);
    tl_filter_free(filter);
    return result;
}

const char *tl_engine_update(void) {
    if (tl_live.agent) tl_live.agent->listen(tl_live.listener_count ? tl_tap : NULL);
    return tl_live_update_patches();
}

/* Unhooks everything before a plugin that holds this code is unloaded, as the stubs lead into it. It runs
 * after the plugin's own destructors. */
__attribute__((destructor(101))) static void unhook_with_plugin(void) {
    if (!tl_live.listener_count || tl_own_module_came_with_program()) return;
    tl_engine_lock();
    tl_live.listener_count = 0;
    tl_engine_update();
    tl_threads_wait();
    tl_engine_unlock();
}
