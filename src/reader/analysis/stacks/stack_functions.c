#include "reader/analysis/stacks/stack_functions.h"

#include "core/base/text.h"
#include "reader/analysis/common/system_code.h"

struct tl_stack_functions tl_stack_functions_new(const struct tl_capture *capture) {
    static const char *const names[TL_FIRST_REAL_FUNCTION] = {
        [TL_FUNCTION_CUT] = "[cut stack]",
        [TL_FUNCTION_UNSAMPLED] = "[kernel, unsampled]",
        [TL_FUNCTION_ABSENT] = "[no stack]",
    };
    struct tl_stack_functions functions = {.capture = capture};
    for (size_t i = 0; i < TL_COUNT(names); i++)
        TL_PUSH(&functions.functions,
                (struct tl_stack_function){.name = names[i], .symbol = "", .module = ""});
    return functions;
}

void tl_stack_functions_release(struct tl_stack_functions *functions) {
    TL_RELEASE(&functions->functions);
    tl_map_release(&functions->by_stack_frame);
    tl_intern_release(&functions->by_symbol);
    tl_intern_release(&functions->by_name);
}

static uint32_t add(struct tl_stack_functions *functions, const struct tl_stack_frame_record *frame,
                    const char *module) {
    struct tl_key name_key = {.texts = {tl_key_text(module), tl_key_text(frame->function)}};
    uint64_t namesake = tl_intern_get(&functions->by_name, name_key);
    if (namesake) functions->functions.items[namesake].has_namesake = true;
    tl_intern_set(&functions->by_name, name_key, functions->functions.count);
    struct tl_stack_function function = {
        .name = frame->function,
        .symbol = frame->symbol,
        .module = module,
        .flags = frame->flags,
        .is_system = tl_is_system_code(functions->capture, frame),
        .has_namesake = namesake != 0,
    };
    TL_PUSH(&functions->functions, function);
    return (uint32_t)functions->functions.count - 1;
}

uint32_t tl_stack_function_for(struct tl_stack_functions *functions,
                               const struct tl_stack_frame_record *frame) {
    /* One file may have several records, as when both hooks and samples name it. */
    const struct tl_module_record *module = tl_capture_module(functions->capture, frame->module);
    struct tl_key key = {.texts = {tl_key_text(module->name), tl_key_text(module->path),
                                   tl_key_text(frame->function), tl_key_text(frame->symbol)}};
    uint32_t index = (uint32_t)tl_intern_get(&functions->by_symbol, key);
    if (!index) {
        index = add(functions, frame, module->name);
        tl_intern_set(&functions->by_symbol, key, index);
    }
    functions->functions.items[index].flags &= frame->flags | ~(uint32_t)TL_STACK_FRAME_INLINED;
    return index;
}

uint32_t tl_stack_function_of(struct tl_stack_functions *functions, uint32_t stack_frame) {
    uint32_t index = (uint32_t)tl_map_get(&functions->by_stack_frame, stack_frame);
    if (index) return index;
    index = tl_stack_function_for(functions, tl_capture_stack_frame(functions->capture, stack_frame));
    tl_map_set(&functions->by_stack_frame, stack_frame, index);
    return index;
}

char *tl_stack_function_label(const struct tl_stack_function *function) {
    if (!function->has_namesake || !*function->symbol) return tl_strdup(function->name);
    bool is_signature = strstr(function->symbol, function->name) && strchr(function->symbol, '(');
    return is_signature ? tl_strdup(function->symbol)
                        : tl_format("%s (%s)", function->name, function->symbol);
}
