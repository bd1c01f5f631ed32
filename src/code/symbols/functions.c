#include "code/symbols/private.h"
#include "code/symbols/unwind_info.h"
#include "core/base/text.h"

#include <inttypes.h>
#include <stdlib.h>

typedef TL_ARRAY(struct tl_function) function_list;

static int compare_starts(const void *a, const void *b) {
    return TL_COMPARE(((const struct tl_function *)a)->start, ((const struct tl_function *)b)->start);
}

/* One nameless function for each FDE, by address. */
static function_list read_unwound(struct tl_module *module) {
    function_list list = {0};
    bool sorted = true;
    for (const struct tl_eh_frame *frame = tl_module_eh_frame(module); frame; frame = frame->more) {
        struct tl_fde fde = {0};
        for (size_t position = 0; tl_eh_frame_next(frame, &position, &fde);) {
            if (!module->sections.count && module->machine == EM_X86_64 &&
                tl_looks_like_x86_plt(module, fde.start, fde.end))
                continue;
            sorted = sorted && (!list.count || TL_LAST(&list).start <= fde.start);
            TL_PUSH(&list, (struct tl_function){.start = fde.start,
                                                .end = fde.end,
                                                .is_signal_frame = fde.cie.is_signal_frame});
        }
    }
    if (!sorted) TL_SORT(&list, compare_starts);
    return list;
}

static const struct tl_function *find(const struct tl_function *items, size_t count, uint64_t address) {
    if (!count) return NULL;
    for (; count > 1; count -= count / 2)
        if (items[count / 2].start <= address) items += count / 2;
    return items->start <= address && address < items->end ? items : NULL;
}

/* The function that the aliases from `first` on name. Its end may still be too far. */
static struct tl_function named_function(const struct tl_module_private *inner, size_t first,
                                         const function_list *unwound) {
    const struct tl_alias *aliases = inner->aliases.items;
    struct tl_function function = {.start = aliases[first].address, .symbols = inner->alias_names + first};
    uint64_t size = 0;
    for (size_t i = first; i < inner->aliases.count && aliases[i].address == function.start; i++) {
        size = TL_MAX(size, aliases[i].size);
        function.is_resolver |= aliases[i].type == STT_GNU_IFUNC;
        function.symbol_count++;
    }
    const struct tl_function *frame = find(unwound->items, unwound->count, function.start);
    function.is_signal_frame = frame && frame->is_signal_frame;
    if (size && size <= UINT64_MAX - function.start)
        function.end = function.start + size;
    else
        function.end = frame ? frame->end : UINT64_MAX;
    return function;
}

/* Functions arrive by address, and each cuts short the one before. */
static void append(const struct tl_module *module, function_list *list, struct tl_function function) {
    uint64_t limit = tl_module_code_limit(module, function.start);
    if (limit == function.start) return;
    if (list->count) {
        struct tl_function *last = &TL_LAST(list);
        bool is_open_ended = last->end == UINT64_MAX;
        if (function.start == last->start) return;
        if (!function.symbol_count && function.start < last->end && !is_open_ended) return;
        /* A signal trampoline's FDE begins a byte early, so that a return address minus one finds it. */
        if (!last->symbol_count && last->is_signal_frame && function.start < last->end)
            list->count--;
        else
            last->end = TL_MIN(last->end, function.start);
    }
    TL_PUSH(list, function);
}

static void read_functions(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    tl_module_read_aliases(module);
    function_list unwound = read_unwound(module), list = {0};
    size_t alias = 0, frame = 0;
    while (alias < inner->aliases.count || frame < unwound.count) {
        if (alias == inner->aliases.count ||
            (frame < unwound.count && unwound.items[frame].start < inner->aliases.items[alias].address)) {
            append(module, &list, unwound.items[frame++]);
        } else {
            struct tl_function function = named_function(inner, alias, &unwound);
            append(module, &list, function);
            alias += function.symbol_count;
        }
    }
    TL_RELEASE(&unwound);
    TL_EACH (function, &list) {
        uint64_t limit = tl_module_code_limit(module, function->start);
        function->end = TL_MIN(function->end, limit);
    }
    inner->functions = (struct tl_functions){list.items, list.count};
    tl_module_group_clones(module);
}

const struct tl_functions *tl_module_functions(struct tl_module *module) {
    if (module->private_->read_functions) return &module->private_->functions;
    read_functions(module);
    module->private_->read_functions = true;
    return &module->private_->functions;
}

const struct tl_function *tl_function_at(struct tl_module *module, uint64_t address) {
    const struct tl_functions *functions = tl_module_functions(module);
    return find(functions->items, functions->count, address);
}

uint32_t tl_function_index(struct tl_module *module, uint64_t address) {
    const struct tl_function *function = tl_function_at(module, address);
    return function ? (uint32_t)(function - tl_module_functions(module)->items) : TL_NO_FUNCTION;
}

bool tl_is_own_function(const struct tl_module *module, const struct tl_function *function) {
    if (tl_starts_with(module->name, "libtickline.so") || tl_starts_with(module->name, "libtickline-"))
        return true;
    const struct tl_section *own = tl_module_section(module, "tickline_text");
    return own && function->start - own->address < own->size;
}

char *tl_function_name(const struct tl_module *module, const struct tl_function *function) {
    if (function->symbol_count) return tl_symbol_name(function->symbols[0]);
    return tl_format("%s+0x%" PRIx64, module->name, function->start);
}
