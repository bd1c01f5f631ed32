#include "reader/analysis/memory/heap_sites.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "reader/analysis/common/system_code.h"

#include <stdlib.h>
#include <string.h>

/* Whether the function just passes a request on to those that are recorded, as the loader's own calloc
 * does. */
static bool is_allocator(const struct tl_stack_frame_record *frame) {
    const char *name = frame->function;
    return tl_starts_with(name, "operator new") || !strcmp(name, "malloc") || !strcmp(name, "calloc") ||
           !strcmp(name, "realloc");
}

static const struct tl_stack_frame_record *frame_of(const struct tl_capture *capture,
                                                    const struct tl_stack_record *link) {
    return tl_capture_stack_frame(capture, link->stack_frame);
}

/* A standard container's allocations count for its caller, unless that is system code too. */
uint32_t tl_stack_outside_allocator(const struct tl_capture *capture, uint32_t stack) {
    const struct tl_stack_record *link = tl_capture_stack(capture, stack);
    while (link->caller && is_allocator(frame_of(capture, link)))
        link = tl_capture_stack(capture, link->caller);
    if (!link->id || !tl_is_standard_library(frame_of(capture, link))) return link->id;
    const struct tl_stack_record *user = link;
    while (user->id &&
           (tl_is_system_code(capture, frame_of(capture, user)) || is_allocator(frame_of(capture, user))))
        user = tl_capture_stack(capture, user->caller);
    return user->id && strcmp(frame_of(capture, user)->function, "_start") != 0 ? user->id : link->id;
}

static int by_bytes(const void *a, const void *b) {
    const struct tl_heap_site *first = a, *second = b;
    int order = TL_COMPARE(second->figures.allocated.amount, first->figures.allocated.amount);
    if (!order) order = TL_COMPARE(first->function, second->function);
    return order ? order : TL_COMPARE(first->type, second->type);
}

tl_heap_sites tl_heap_sites_of(const struct tl_heap_use *use, struct tl_stack_functions *functions) {
    tl_heap_sites sites = {0};
    struct tl_intern places = {0};
    const struct tl_capture *capture = functions->capture;
    TL_EACH (tally, &use->tallies) {
        if (!tally->figures.allocated.count && !tally->figures.at_peak) continue;
        uint32_t stack = tally->type ? 0 : tl_stack_outside_allocator(capture, tally->stack);
        uint32_t function =
            stack ? tl_stack_function_of(functions, tl_capture_stack(capture, stack)->stack_frame)
                  : TL_FUNCTION_ABSENT;
        /* Each process names a type anew. */
        const char *type = tl_capture_site(capture, tally->type)->name;
        size_t place = tl_intern(&places, (struct tl_key){{function, tally->kind}, {tl_key_text(type)}});
        if (!sites.count || place > sites.count)
            TL_PUSH(&sites, (struct tl_heap_site){tally->kind, function, .type = tally->type});
        struct tl_heap_site *site = &sites.items[place - 1];
        tl_heap_figures_add(&site->figures, &tally->figures);
        if (tally->figures.allocated.amount < site->stack_bytes) continue;
        site->stack = stack;
        site->stack_bytes = tally->figures.allocated.amount;
    }
    tl_intern_release(&places);
    TL_SORT(&sites, by_bytes);
    return sites;
}
