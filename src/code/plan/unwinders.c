/* Wishes for the places in unwinders and longjmp that the guest must know of. */
#include "code/plan/instruction.h"
#include "code/plan/wishes.h"
#include "code/symbols/linkage.h"
#include "core/ring/slot.h"

#include <elf.h>
#include <string.h>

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

/* An instruction that is looked for among what a function calls. */
struct search {
    struct tl_module *module;
    uint64_t address; /* that it takes; if 0, it takes that of a message of LLVM's unwinder */
};

static bool is_sought(const struct search *search, const struct tl_instruction *instruction) {
    static const char message[] = "libunwind: ";
    if (!instruction->has_reference || !instruction->takes_address) return false;
    if (search->address) return instruction->reference == search->address;
    size_t size = 0;
    const uint8_t *bytes = tl_module_bytes(search->module, instruction->reference, &size);
    return size >= sizeof message && !memcmp(bytes, message, strlen(message));
}

/* A library calls what it exports through its PLT. */
static const struct tl_function *callee_of(struct tl_module *module,
                                           const struct tl_instruction *instruction) {
    uint64_t target = instruction->is_direct ? instruction->target : 0;
    uint64_t slot = !target                          ? instruction->reference
                    : tl_function_at(module, target) ? 0
                                                     : tl_plt_slot(module, target);
    const struct tl_import *import = slot ? tl_module_import_at(module, slot) : NULL;
    if (import && import->symbol) tl_module_exports(module, import->symbol, &target, 1);
    return tl_function_at(module, target);
}

static bool leads_to(const struct search *search, const struct tl_function *function, unsigned depth) {
    struct tl_instruction instruction;
    for (uint64_t at = function->start; tl_decode(search->module, at, function->end, &instruction);
         at = tl_end_of(&instruction)) {
        if (is_sought(search, &instruction)) return true;
        const struct tl_function *callee =
            depth && instruction.flow == TL_FLOW_CALL ? callee_of(search->module, &instruction) : NULL;
        if (callee && callee != function && leads_to(search, callee, depth - 1)) return true;
    }
    return false;
}

/* The program's own callbacks must be left alone, and so must that of the libunwind project, which takes a
 * stack frame's CFA for its caller's stack pointer. libgcc's is named by what its throwing functions call.
 * LLVM reaches its own through virtual calls, but that has its messages. */
static bool is_of_unwinder(struct tl_planner *planner, const struct tl_function *callback) {
    enum { CALLS_FROM_THROW = 2, CALLS_TO_MESSAGE = 2 };
    if (leads_to(&(struct search){planner->module, 0}, callback, CALLS_TO_MESSAGE)) return true;
    const struct tl_map *landings = tl_planner_landings(planner);
    for (const struct tl_map_entry *entry = landings->entries; entry < landings->entries + landings->capacity;
         entry++) {
        const struct tl_function *thrower =
            entry->value == TL_SLOT_CATCH ? tl_function_at(planner->module, entry->key) : NULL;
        if (thrower &&
            leads_to(&(struct search){planner->module, callback->start}, thrower, CALLS_FROM_THROW))
            return true;
    }
    return false;
}

/* A callback of dl_iterate_phdr is known by the segment that it looks for. */
static void wish_module_visitors(struct tl_wish_list *list) {
    struct tl_module *module = list->planner->module;
    const struct tl_survey *survey = tl_planner_survey(list->planner);
    TL_EACH (segment, &module->segments) {
        const uint8_t *end = segment->bytes + segment->size;
        for (const uint8_t *at = segment->bytes;
             segment->executable && (at = tl_find_constant(at, (size_t)(end - at), PT_GNU_EH_FRAME)); at++) {
            const struct tl_function *function =
                tl_function_at(module, segment->address + (uint64_t)(at - segment->bytes));
            if (!function || !(tl_marks_at(survey, function->start) & TL_MARK_POINTED) ||
                !is_of_unwinder(list->planner, function))
                continue;
            struct tl_wish *wish = tl_wish_for(list, tl_function_index(module, function->start));
            if (!wish) continue;
            wish->intercept = TL_INTERCEPT_VISIT_MODULE;
            wish->follow = true;
        }
    }
}

void tl_wish_unwinders(struct tl_wish_list *list) {
    const struct tl_map *landings = tl_planner_landings(list->planner);
    bool has_unwinder = false;
    for (size_t i = 0; i < landings->capacity; i++) {
        if (!landings->entries[i].value) continue;
        struct tl_wish *wish =
            tl_wish_for(list, function_of_landing(list->planner, landings->entries[i].key));
        if (wish) wish->has_landing = true;
        has_unwinder |= wish && landings->entries[i].value == TL_SLOT_CATCH;
    }
    if (has_unwinder) wish_module_visitors(list);
}
