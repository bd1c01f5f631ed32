/* The modules of this process, and what others have done to their code. */
#include "guest/profiler/live.h"

#include "core/ring/guest_exports.h"

#include <string.h>

static struct tl_patch_state *add_state(struct tl_live_module *module) {
    struct tl_patch_state *state = TL_NEW(struct tl_patch_state);
    state->earlier = module->state;
    state->claims.earlier = module->state ? &module->state->claims : NULL;
    module->state = state;
    return state;
}

/* The agent's probes come to us too, so the functions that it watches need no patch of ours. */
static void note_agent_area(void *context, const struct tl_area *area, uintptr_t bias) {
    (void)context;
    const struct tl_watched *watched = (const struct tl_watched *)(area->start + area->watched_offset);
    struct tl_live_module *module = area->watched_count ? tl_live_module_at(bias + watched->address) : NULL;
    if (!module || tl_map_get(&module->agent_areas, area->serial)) return;
    struct tl_patch_state *state = add_state(module);
    for (const struct tl_watched *end = watched + area->watched_count; watched < end; watched++) {
        uint32_t index = tl_function_index(module->planner->module, watched->address);
        if (watched->target == TL_TARGET_INSIDE || index == TL_NO_FUNCTION) continue;
        tl_map_set(&state->targets, index, watched->target + 1U);
        tl_map_set(&module->agent_sites, index, watched->target == TL_TARGET_HOOKED ? watched->site + 1U : 1);
    }
    tl_map_set(&module->agent_areas, area->serial, 1);
    module->kept_state = module->state;
}

void tl_live_refresh(void) {
    tl_live_follow_loader();
    if (!tl_live.agent) tl_live.agent = tl_find_exports().agent;
    if (tl_live.agent) tl_live.agent->each_area(note_agent_area, NULL);
}

struct tl_live_module *tl_live_module_at(uintptr_t address) {
    TL_EACH (item, &tl_live.modules) {
        struct tl_live_module *module = *item;
        if (address >= module->low && address < module->high) return module->planner ? module : NULL;
    }
    return NULL;
}

struct tl_live_function *tl_live_function(struct tl_live_module *module, uint32_t index) {
    struct tl_live_function *function =
        (struct tl_live_function *)(uintptr_t)tl_map_get(&module->functions, index);
    if (function) return function;
    struct tl_module *file = module->planner->module;
    const struct tl_functions *functions =
        module->planner->survey ? module->planner->survey->functions : tl_module_functions(file);
    function = TL_NEW(struct tl_live_function);
    function->module = module;
    function->index = index;
    function->address = (void *)(module->bias + functions->items[index].start);
    function->name = tl_function_name(file, &functions->items[index]);
    tl_map_set(&module->functions, index, (uintptr_t)function);
    return function;
}

static int note_changes(void *context) {
    enum { BLOCK = 256 };
    struct tl_live_module *module = context;
    if (module->is_gone) return 0;
    struct tl_space space = {.claims = &add_state(module)->claims};
    TL_EACH (segment, &module->planner->module->segments) {
        const uint8_t *code = (const uint8_t *)(module->bias + segment->address);
        for (uint64_t at = 0; segment->executable && at < segment->size; at += BLOCK) {
            uint64_t end = TL_MIN(at + BLOCK, segment->size);
            if (memcmp(code + at, segment->bytes + at, end - at) == 0) continue;
            for (uint64_t i = at; i < end; i++)
                if (code[i] != segment->bytes[i]) tl_space_take(&space, segment->address + i, 1);
        }
    }
    return 0;
}

static int attempt_noting(void *module) {
    return tl_attempt(NULL, note_changes, module);
}

void tl_live_note_changes(struct tl_live_module *module) {
    if (tl_live_hold_modules(attempt_noting, module)) tl_must(NULL);
}

struct tl_process_wishes tl_live_wishes(void) {
    struct tl_process_wishes process = {tl_alloc(tl_live.modules.count, sizeof *process.lists), 0};
    TL_EACH (module, &tl_live.modules)
        if ((*module)->planner)
            process.lists[process.count++] =
                (struct tl_wish_list){.planner = (*module)->planner, .state = (*module)->state};
    return process;
}

struct tl_wish_list *tl_live_list(const struct tl_process_wishes *process,
                                  const struct tl_live_module *module) {
    for (struct tl_wish_list *list = process->lists; list < process->lists + process->count; list++)
        if (list->planner == module->planner) return list;
    return NULL;
}

void tl_live_wishes_release(struct tl_process_wishes *process) {
    for (size_t i = 0; i < process->count; i++) tl_wish_list_release(&process->lists[i]);
    tl_free(process->lists);
}
