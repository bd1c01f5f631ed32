#include "code/plan/system_calls.h"

#include "code/plan/body.h"
#include "core/base/text.h"
#include "core/protocol/system_calls.h"

#include <string.h>

struct search {
    struct tl_wish_list *list;
    const struct tl_survey *survey;
    bool follows;
    uint64_t cancellable; /* glibc's routine for cancellable system calls, or 0 */
    struct tl_map seen;   /* functions */
    struct tl_body body;
};

static bool is_system_call(const struct tl_instruction *instruction) {
    return instruction->size == sizeof TL_SYSTEM_CALL_CODE - 1 &&
           !memcmp(instruction->bytes, TL_SYSTEM_CALL_CODE, instruction->size);
}

/* False only if the straight code before the call loads a number that is not watched. */
static bool may_be_watched(const struct tl_body *body, const struct tl_step *call) {
    for (const struct tl_step *step = call; step != body->steps.items; step--) {
        const struct tl_instruction *before = &step[-1].instruction;
        if (step->first_source != TL_NO_STEP || !tl_goes_on(before) || before->flow == TL_FLOW_CALL ||
            is_system_call(before))
            break;
        uint32_t number = 0;
        if (tl_call_part(before->bytes, before->size, &number) == TL_CALL_NUMBER)
            return tl_call_is_watched(number);
    }
    return true;
}

static void note(struct tl_planner *planner, uint64_t address, uint64_t bits) {
    tl_map_set(&planner->system_calls, address, tl_map_get(&planner->system_calls, address) | bits);
}

static void search_function(struct search *search, uint32_t function) {
    struct tl_planner *planner = search->list->planner;
    if (function != TL_NO_FUNCTION && search->survey->surveyed[function].is_fragment)
        function = search->survey->surveyed[function].owner;
    if (function == TL_NO_FUNCTION || tl_map_get(&search->seen, function)) return;
    tl_map_set(&search->seen, function, 1);
    const struct tl_function *whole = &search->survey->functions->items[function];
    if (tl_is_own_function(planner->module, whole) || tl_body_read(search->survey, function, &search->body))
        return;
    bool has_any = false;
    for (size_t i = 0; i + 1 < search->body.steps.count; i++) {
        const struct tl_step *step = &search->body.steps.items[i];
        const struct tl_instruction *call = &step->instruction, *next = &step[1].instruction;
        bool is_cancellable = search->cancellable && call->flow == TL_FLOW_CALL && call->is_direct &&
                              call->target == search->cancellable;
        if (!is_cancellable && !(is_system_call(call) && may_be_watched(&search->body, step))) continue;
        if (next->address != tl_end_of(call) || !next->movable || next->flow == TL_FLOW_CALL) continue;
        note(planner, call->address, TL_AT_CALL | (is_cancellable ? TL_PROBE_CANCELLABLE : 0));
        note(planner, next->address, TL_AFTER_CALL);
        has_any = true;
    }
    struct tl_wish *wish = has_any ? tl_wish_for(search->list, function) : NULL;
    if (!wish) return;
    wish->watches_calls = true;
    wish->follow |= search->follows;
}

static void each_system_call(struct search *search, void (*visit)(struct search *search, uint32_t function)) {
    struct tl_module *module = search->list->planner->module;
    TL_EACH (segment, &module->segments) {
        const uint8_t *end = segment->bytes + segment->size;
        for (const uint8_t *at = segment->bytes;
             segment->executable && (at = tl_find_system_call(at, (size_t)(end - at))); at++) {
            uint64_t address = segment->address + (uint64_t)(at - segment->bytes);
            if (tl_marks_at(search->survey, address) & TL_MARK_START)
                visit(search, tl_function_index(module, address));
        }
    }
}

static void note_if_cancellable(struct search *search, uint32_t function) {
    if (function != TL_NO_FUNCTION && tl_is_cancellable_routine(search->survey, function))
        search->cancellable = search->survey->functions->items[function].start;
}

static void search_callers(struct search *search) {
    struct tl_module *module = search->list->planner->module;
    TL_EACH (segment, &module->segments) {
        for (uint64_t at = 0; segment->executable && at < segment->size; at += TL_SHORTEST_INSTRUCTION)
            if (tl_may_call(segment->bytes + at, segment->size - at, segment->address + at,
                            search->cancellable))
                search_function(search, tl_function_index(module, segment->address + at));
    }
}

void tl_wish_system_calls(struct tl_wish_list *list, bool follows) {
    const struct tl_module *module = list->planner->module;
    if (module->is_go || module->machine != TL_PLAN_MACHINE ||
        !(module->is_static || tl_starts_with(module->name, "libc.so") ||
          tl_starts_with(module->name, "libpthread.so") || tl_starts_with(module->name, "libgomp")))
        return;
    struct search search = {.list = list, .survey = tl_planner_survey(list->planner), .follows = follows};
    each_system_call(&search, note_if_cancellable);
    each_system_call(&search, search_function);
    if (search.cancellable) search_callers(&search);
    tl_map_release(&search.seen);
    TL_RELEASE(&search.body.steps);
}
