/* Wishes for the places in unwinders and longjmp that the guest must know of. */
#include "plan/instruction.h"
#include "plan/wishes.h"
#include "ring/event.h"

#include <elf.h>

/* LLVM's last steps are assembly with no unwind information, and in a stripped file no name. Straight code
 * leads from its entry to the jump. */
static uint32_t function_of_landing(struct tl_planner *planner, uint64_t jump) {
    enum { LONGEST_ROUTINE = 512 };
    const struct tl_survey *survey = tl_planner_survey(planner);
    uint32_t function = tl_survey_function_at(survey, jump);
    for (uint64_t at = jump; function == TL_NO_FUNCTION && jump - at < LONGEST_ROUTINE; at--) {
        if (tl_function_at(planner->module, at) || !(tl_marks_at(survey, jump) & TL_MARK_START)) break;
        if (!(tl_marks_at(survey, at) & TL_MARK_PINNED)) continue;
        tl_survey_discover(planner->survey, at);
        return tl_survey_function_at(survey, jump);
    }
    return function;
}

/* A callback of dl_iterate_phdr is known by the segment that it looks for. */
static void wish_module_visitors(struct tl_wish_list *list) {
    struct tl_module *module = list->planner->module;
    const struct tl_survey *survey = tl_planner_survey(list->planner);
    TL_EACH (segment, &module->segments) {
        const uint8_t *end = segment->bytes + segment->size;
        for (const uint8_t *at = segment->bytes;
             segment->executable && (at = tl_find_constant(at, (size_t)(end - at), PT_GNU_EH_FRAME)); at++) {
            uint32_t function = tl_function_index(module, segment->address + (uint64_t)(at - segment->bytes));
            if (function == TL_NO_FUNCTION ||
                !(tl_marks_at(survey, survey->functions->items[function].start) & TL_MARK_POINTED))
                continue;
            struct tl_wish *wish = tl_wish_for(list, function);
            if (!wish || wish->callout) continue;
            wish->callout = TL_CALLOUT_VISIT_MODULE;
            wish->follow = true;
        }
    }
}

void tl_wish_unwinders(struct tl_wish_list *list) {
    const struct tl_map *landings = &list->planner->landings;
    bool has_unwinder = false;
    for (size_t i = 0; i < landings->capacity; i++) {
        if (!landings->entries[i].value) continue;
        struct tl_wish *wish =
            tl_wish_for(list, function_of_landing(list->planner, landings->entries[i].key));
        if (wish) wish->has_landing = true;
        has_unwinder |= wish && landings->entries[i].value == TL_EVENT_CATCH;
    }
    /* That one takes a stack frame's CFA for its caller's stack pointer, which a stub's is not. */
    if (has_unwinder && !tl_holds_libunwind_project(list->planner->module)) wish_module_visitors(list);
}
