#include "plan/callees.h"

#include "base/cursor.h"
#include "plan/instruction.h"
#include "symbols/linkage.h"

enum { MAX_VERSIONS = 8 };

void tl_find_choices(struct tl_wish_list *list, uint32_t resolver, struct tl_callees *callees) {
    struct tl_module *module = list->planner->module;
    const struct tl_function *functions = tl_module_functions(module)->items;
    struct tl_instruction instruction;
    for (uint64_t at = functions[resolver].start;
         tl_decode(module, at, functions[resolver].end, &instruction); at = tl_end_of(&instruction)) {
        /* glibc's look some up in the vDSO. */
        callees->maybe_others |= instruction.flow == TL_FLOW_CALL;
        uint64_t address = module->is_position_dependent ? instruction.constant : 0;
        if (instruction.takes_address && instruction.has_reference) address = instruction.reference;
        uint32_t choice = address ? tl_function_index(module, address) : TL_NO_FUNCTION;
        if (choice != TL_NO_FUNCTION && functions[choice].start == address)
            TL_PUSH(&callees->found, (struct tl_callee){list, choice});
    }
}

static void find_definition(struct tl_wish_list *list, uint64_t address, struct tl_callees *callees) {
    struct tl_module *module = list->planner->module;
    uint32_t function = tl_function_index(module, address);
    if (function == TL_NO_FUNCTION)
        callees->maybe_others = true;
    else if (tl_module_functions(module)->items[function].is_resolver)
        tl_find_choices(list, function, callees);
    else
        TL_PUSH(&callees->found, (struct tl_callee){list, function});
}

void tl_find_slot_callees(const struct tl_process_wishes *process, struct tl_wish_list *list, uint64_t slot,
                          struct tl_callees *callees) {
    const struct tl_import *import = tl_module_import_at(list->planner->module, slot);
    if (!import) return;
    uint32_t resolver =
        import->symbol ? TL_NO_FUNCTION : tl_function_index(list->planner->module, import->resolver);
    if (resolver != TL_NO_FUNCTION) tl_find_choices(list, resolver, callees);
    for (struct tl_wish_list *other = process->lists;
         import->symbol && other < process->lists + process->count; other++) {
        uint64_t addresses[MAX_VERSIONS];
        size_t count = 0;
        if (other->planner)
            count = tl_module_exports(other->planner->module, import->symbol, addresses, MAX_VERSIONS);
        callees->maybe_others |= !other->planner;
        for (size_t i = 0; i < count; i++) find_definition(other, addresses[i], callees);
    }
}

/* Until a slot is bound, it holds what the file has there: the address of code that calls the loader. */
static uint64_t lazy_slot(struct tl_wish_list *list, uint64_t address) {
    const struct tl_survey *survey = tl_planner_survey(list->planner);
    TL_EACH (link, &survey->links) {
        if (link->to != TL_NO_FUNCTION) continue;
        size_t available = 0;
        const uint8_t *bytes = tl_module_bytes(survey->module, link->address, &available);
        struct tl_cursor slot = tl_cursor_over(bytes, available);
        if (tl_take_u64(&slot) == address) return link->address;
    }
    return 0;
}

void tl_find_callees(const struct tl_process_wishes *process, struct tl_wish_list *list, uint64_t address,
                     struct tl_callees *callees) {
    uint32_t function = tl_function_index(list->planner->module, address);
    if (function != TL_NO_FUNCTION) {
        uint32_t owner = tl_planner_survey(list->planner)->surveyed[function].owner;
        TL_PUSH(&callees->found, (struct tl_callee){list, owner == TL_NO_FUNCTION ? function : owner});
        return;
    }
    /* An executable that is not PIC uses a PLT entry as the address of a library's function. */
    uint64_t slot = tl_plt_slot(list->planner->module, address);
    tl_find_slot_callees(process, list, slot ? slot : lazy_slot(list, address), callees);
}
