#include "code/plan/wraps.h"

#include "code/plan/allocators.h"
#include "code/plan/callees.h"
#include "code/symbols/linkage.h"
#include "core/base/compiler.h"
#include "core/base/text.h"

#include <string.h>

enum { MAX_VERSIONS = 4 };

/* These are wrapped in the C library itself, not in a library that stands in for it. */
static const struct system_wrap {
    const char *symbol;
    uint32_t wrap;
    enum tl_intercept intercept;
} system_wraps[] = {
    {"mmap", TL_WRAP_HEAP | TL_WRAP_PAGES, TL_INTERCEPT_MMAP},
    {"munmap", TL_WRAP_HEAP | TL_WRAP_PAGES, TL_INTERCEPT_MUNMAP},
    {"mremap", TL_WRAP_HEAP | TL_WRAP_PAGES, TL_INTERCEPT_MREMAP},
    {"mprotect", TL_WRAP_PAGES, TL_INTERCEPT_CHANGE_PAGES},
    {"pkey_mprotect", TL_WRAP_PAGES, TL_INTERCEPT_PKEY_MPROTECT},
    {"madvise", TL_WRAP_PAGES, TL_INTERCEPT_CHANGE_PAGES},
    {"brk", TL_WRAP_PAGES, TL_INTERCEPT_CHANGE_PAGES},
    {"shmdt", TL_WRAP_PAGES, TL_INTERCEPT_CHANGE_PAGES},
};

static void wish_wrap(struct tl_wish_list *list, uint32_t function, enum tl_intercept intercept) {
    struct tl_wish *wish = tl_wish_for(list, function);
    if (!wish || wish->intercept) return;
    wish->intercept = (uint8_t)intercept;
    wish->follow = true; /* there is no second chance */
}

static void wish_exported(struct tl_wish_list *list, const char *symbol, enum tl_intercept intercept) {
    struct tl_module *module = list->planner->module;
    uint64_t address = 0;
    if (tl_module_exports(module, symbol, &address, 1))
        wish_wrap(list, tl_function_index(module, address), intercept);
}

/* A new-handler runs inside operator new, which first looks for it with one of these. */
static const char *const new_handler_lookups[] = {"_ZSt15get_new_handlerv", "_ZSt15set_new_handlerPFvvE"};

static enum tl_intercept heap_intercept(const char *symbol) {
    for (size_t i = 0; i < TL_COUNT(new_handler_lookups); i++)
        if (strcmp(symbol, new_handler_lookups[i]) == 0) return TL_INTERCEPT_NEW_HANDLER;
    return tl_allocator_intercept(symbol);
}

/* The C++ runtime's operators call malloc and free, and the loader's own allocator is not the program's. */
static void wish_allocators(struct tl_wish_list *list) {
    struct tl_module *module = list->planner->module;
    bool is_runtime = tl_module_is_runtime(module);
    if (module->is_go || (is_runtime && !tl_module_exports(module, "malloc", &(uint64_t){0}, 1))) return;
    const struct tl_functions *functions = tl_module_functions(module);
    for (uint32_t index = 0; index < functions->count; index++) {
        const struct tl_function *function = &functions->items[index];
        for (uint32_t i = 0; i < function->symbol_count && !function->is_resolver; i++) {
            enum tl_intercept intercept = heap_intercept(function->symbols[i]);
            if (intercept) wish_wrap(list, index, intercept);
        }
    }
}

static bool wraps_operator_new(const struct tl_wish_list *list) {
    TL_EACH (wish, &list->wishes) {
        if (wish->intercept != TL_INTERCEPT_MALLOC) continue;
        const struct tl_function *function =
            &tl_module_functions(list->planner->module)->items[wish->function];
        for (uint32_t i = 0; i < function->symbol_count; i++)
            if (tl_starts_with(function->symbols[i], "_Zn")) return true;
    }
    return false;
}

/* Planning for the C++ runtime takes some 25 ms, and its own operator new is not wrapped. */
void tl_wish_new_handlers(const struct tl_process_wishes *process) {
    bool is_needed = false;
    for (size_t i = 0; i < process->count; i++)
        is_needed = is_needed || wraps_operator_new(&process->lists[i]);
    for (struct tl_wish_list *list = process->lists; is_needed && list < process->lists + process->count;
         list++) {
        if (!list->planner || !tl_module_is_runtime(list->planner->module)) continue;
        for (size_t i = 0; i < TL_COUNT(new_handler_lookups); i++)
            wish_exported(list, new_handler_lookups[i], TL_INTERCEPT_NEW_HANDLER);
    }
}

void tl_wish_bare_allocators(struct tl_wish_list *list) {
    TL_EACH (wish, &list->wishes)
        if (wish->intercept >= TL_FIRST_WRAP && wish->intercept <= TL_INTERCEPT_LAST_HEAP)
            wish->follow = false;
}

void tl_wish_wraps(struct tl_wish_list *list, uint32_t wraps) {
    struct tl_module *module = list->planner->module;
    if (wraps & TL_WRAP_HEAP) wish_allocators(list);
    if (!tl_module_is_runtime(module) && !module->is_static) return;
    for (const struct system_wrap *row = system_wraps; row < system_wraps + TL_COUNT(system_wraps); row++) {
        uint64_t addresses[MAX_VERSIONS];
        size_t count =
            wraps & row->wrap ? tl_module_exports(module, row->symbol, addresses, MAX_VERSIONS) : 0;
        while (count--) wish_wrap(list, tl_function_index(module, addresses[count]), row->intercept);
    }
}
