#include "code/plan/choices.h"

#include "code/plan/instruction.h"
#include "code/plan/survey.h"

static bool is_among(const struct tl_choices *choices, size_t first, uint32_t function) {
    for (size_t i = first; i < choices->all.count; i++)
        if (choices->all.items[i].function == function) return true;
    return false;
}

bool tl_choices_add(struct tl_choices *choices, struct tl_module *module, uint32_t resolver) {
    const struct tl_function *functions = tl_module_functions(module)->items;
    size_t first = choices->all.count;
    bool calls = false;
    struct tl_instruction instruction;
    for (uint64_t at = functions[resolver].start;
         tl_decode(module, at, functions[resolver].end, &instruction); at = tl_end_of(&instruction)) {
        calls |= instruction.flow == TL_FLOW_CALL;
        uint64_t address = module->is_position_dependent ? instruction.constant : 0;
        if (instruction.takes_address && instruction.has_reference) address = instruction.reference;
        uint32_t choice = address ? tl_function_index(module, address) : TL_NO_FUNCTION;
        if (choice != TL_NO_FUNCTION && functions[choice].start == address &&
            !is_among(choices, first, choice))
            TL_PUSH(&choices->all, (struct tl_choice){resolver, choice});
    }
    return !calls;
}

void tl_choices_read(struct tl_choices *choices, struct tl_module *module) {
    if (choices->is_read) return;
    const struct tl_functions *functions = tl_module_functions(module);
    choices->all.count = 0;
    for (uint32_t i = 0; i < functions->count; i++)
        if (functions->items[i].is_resolver) tl_choices_add(choices, module, i);
    choices->is_read = true;
}

size_t tl_choosers_of(const struct tl_choices *choices, uint32_t function) {
    size_t count = 0;
    TL_EACH (choice, &choices->all) count += choice->function == function;
    return count;
}
