#include "code/plan/callees.h"

#include "code/plan/instruction.h"
#include "code/symbols/linkage.h"
#include "core/base/cursor.h"
#include "core/base/text.h"

enum { MAX_VERSIONS = 8 };

/* glibc's functions on strings, numbers and the time take few arguments, do not look at their return address,
 * and neither block nor call back. All its IFUNCs are among them. */
static bool has_plain_ifuncs(const struct tl_module *module) {
    return tl_starts_with(module->name, "libc.so") || tl_starts_with(module->name, "libm.so");
}

static bool has_plain_name(const struct tl_function *function, const char *lead) {
    static const char *const prefixes[] = {"mem", "stp", "str", "wcp", "wcs", "wmem"};
    for (uint32_t i = 0; i < function->symbol_count; i++) {
        if (!tl_starts_with(function->symbols[i], lead)) continue;
        const char *name = function->symbols[i] + strlen(lead);
        for (size_t j = 0; j < TL_COUNT(prefixes); j++)
            if (tl_starts_with(name, prefixes[j]) && !tl_starts_with(name, "strfmon")) return true;
    }
    return false;
}

bool tl_callee_is_plain(const struct tl_callee *callee, bool is_entered_at_start) {
    struct tl_planner *planner = callee->list->planner;
    const struct tl_survey *survey = tl_planner_survey(planner);
    const struct tl_function *function = &survey->functions->items[callee->function];
    bool is_start = is_entered_at_start && !survey->surveyed[callee->function].is_fragment;
    if (tl_starts_with(planner->module->name, "libm.so")) return is_start;
    bool is_libc = has_plain_ifuncs(planner->module);
    if (is_libc && is_start && (has_plain_name(function, "") || has_plain_name(function, "__"))) return true;
    /* The choices of libc's IFUNCs jump into each other, with all that they need in registers. */
    return (is_libc || (planner->module->is_static && has_plain_name(function, "__"))) &&
           tl_choosers_of(tl_planner_choices(planner), callee->function);
}

void tl_find_choices(struct tl_wish_list *list, uint32_t resolver, struct tl_callees *callees) {
    struct tl_module *module = list->planner->module;
    struct tl_choices choices = {0};
    if (!tl_choices_add(&choices, module, resolver))
        *(has_plain_ifuncs(module) ? &callees->maybe_vdso : &callees->maybe_others) = true;
    TL_EACH (choice, &choices.all) TL_PUSH(&callees->found, (struct tl_callee){list, choice->function});
    TL_RELEASE(&choices.all);
}

static uint32_t discover(struct tl_planner *planner, uint64_t address) {
    tl_planner_survey(planner);
    return tl_survey_discover(planner->survey, address);
}

static void find_definition(struct tl_wish_list *list, uint64_t address, struct tl_callees *callees) {
    struct tl_module *module = list->planner->module;
    const struct tl_function *listed = tl_function_at(module, address);
    uint32_t function = listed ? tl_function_index(module, address) : discover(list->planner, address);
    if (function == TL_NO_FUNCTION)
        callees->maybe_others = true;
    else if (listed && listed->is_resolver)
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
    struct tl_module *module = list->planner->module;
    if (!tl_function_at(module, address)) {
        /* An executable that is not PIC uses a PLT entry as the address of a library's function. */
        uint64_t slot = tl_plt_slot(module, address);
        if (!slot) slot = lazy_slot(list, address);
        if (slot && tl_module_import_at(module, slot)) {
            tl_find_slot_callees(process, list, slot, callees);
            return;
        }
    }
    uint32_t function = discover(list->planner, address);
    if (function == TL_NO_FUNCTION) return;
    uint32_t owner = list->planner->survey->surveyed[function].owner;
    TL_PUSH(&callees->found, (struct tl_callee){list, owner == TL_NO_FUNCTION ? function : owner});
}
