#include "recorder/stacks/address_space.h"

#include "code/symbols/plt.h"
#include "code/symbols/unwind_info.h"
#include "core/base/search.h"
#include "core/unwind/native.h"
#include "recorder/stacks/machine_code.h"

#include <elf.h>

enum { CACHED_RULES = 8192 };

/* The index of the first range that ends after `address`. */
static size_t position_of(const struct tl_address_space *space, uint64_t address) {
    return TL_FIRST_WHERE(i, space->ranges.count, space->ranges.items[i].end > address);
}

const struct tl_code_range *tl_address_space_find(const struct tl_address_space *space, uint64_t address) {
    size_t at = position_of(space, address);
    if (at == space->ranges.count || space->ranges.items[at].start > address) return NULL;
    return &space->ranges.items[at];
}

const struct tl_code_range *tl_address_space_from(const struct tl_address_space *space, uint64_t address) {
    return space->ranges.count ? space->ranges.items + position_of(space, address) : NULL;
}

uint64_t tl_code_range_address(const struct tl_code_range *range, uint64_t address) {
    const struct tl_module *module = tl_mapped_file_load(range->file);
    uint64_t offset = address - range->start + range->file_offset;
    return module ? tl_module_address_of(module, offset) : offset;
}

struct tl_module *tl_address_space_module(const struct tl_address_space *space, uint64_t address,
                                          uint64_t *own) {
    const struct tl_code_range *range = tl_address_space_find(space, address);
    if (!range || !range->file) return NULL;
    *own = tl_code_range_address(range, address);
    return tl_mapped_file_load(range->file);
}

static bool find_code(void *context, uint64_t address, struct tl_unwind_module *module) {
    const struct tl_code_range *range = tl_address_space_find(context, address);
    if (!range) return false;
    if (range->stubs) module->frame = range->stubs->frame;
    if (range->file && tl_mapped_file_load(range->file)) {
        module->frame = *tl_module_eh_frame(range->file->module);
        module->bias = address - tl_code_range_address(range, address);
        module->is_plt = tl_plt_stack_depth(range->file->module, address - module->bias, &module->plt_depth);
    }
    return true;
}

struct tl_address_space *tl_address_space_new(const struct tl_address_space *parent) {
    struct tl_address_space *space = TL_NEW(struct tl_address_space);
    space->unwinder = (struct tl_unwinder){.machine = TL_ELF_MACHINE,
                                           .signature_bits = tl_signature_bits(),
                                           .find = find_code,
                                           .context = space};
    if (!parent) return space;
    TL_EACH (range, &parent->ranges) {
        if (range->stubs) range->stubs->users++;
        TL_PUSH(&space->ranges, *range);
    }
    return space;
}

void tl_address_space_free(struct tl_address_space *space) {
    if (!space) return;
    TL_EACH (range, &space->ranges) tl_stubs_drop(range->stubs);
    TL_RELEASE(&space->ranges);
    tl_free(space->unwinder.cache);
    tl_free(space);
}

void tl_address_space_map(struct tl_address_space *space, struct tl_code_range range) {
    size_t first = position_of(space, range.start), after = first, count = 0;
    struct tl_code_range pieces[3];
    while (after < space->ranges.count && space->ranges.items[after].start < range.end) after++;
    if (first < after && space->ranges.items[first].start < range.start) {
        pieces[count] = space->ranges.items[first];
        pieces[count].end = range.start;
        if (pieces[count].stubs) pieces[count].stubs->users++;
        count++;
    }
    pieces[count++] = range;
    if (first < after && space->ranges.items[after - 1].end > range.end) {
        pieces[count] = space->ranges.items[after - 1];
        pieces[count].file_offset += range.end - pieces[count].start;
        pieces[count].start = range.end;
        if (pieces[count].stubs) pieces[count].stubs->users++;
        count++;
    }
    bool changes_rules = false;
    for (size_t i = first; i < after; i++) {
        const struct tl_code_range *old = &space->ranges.items[i];
        changes_rules |= old->file || old->stubs || range.file || range.stubs;
        tl_stubs_drop(old->stubs);
    }
    if (changes_rules) tl_unwinder_forget(&space->unwinder);

    size_t rest = space->ranges.count - after;
    TL_RESERVE(&space->ranges, first + count + rest);
    memmove(space->ranges.items + first + count, space->ranges.items + after, rest * sizeof range);
    memcpy(space->ranges.items + first, pieces, count * sizeof range);
    space->ranges.count = first + count + rest;
}

static bool has_unwind_information(struct tl_module *module, uint64_t own) {
    struct tl_fde fde;
    return tl_eh_frame_find(tl_module_eh_frame(module), own, &fde);
}

/* The loader's first instructions have no unwind information to say that nothing called them. */
static bool is_entry_code(const struct tl_address_space *space, uint64_t address) {
    enum { ENTRY_CODE_SIZE = 64 };
    uint64_t own = 0;
    struct tl_module *module = tl_address_space_module(space, address, &own);
    return module && module->entry && tl_module_is_runtime(module) && own - module->entry < ENTRY_CODE_SIZE &&
           !has_unwind_information(module, own);
}

/* Some assembly has neither unwind information nor a frame pointer. So has the code that starts and ends
 * every library, where page faults gather samples. Gives the registers at the call of such a function. */
static bool leave_frameless_function(const struct tl_address_space *space, const struct tl_raw_stack *stack,
                                     struct tl_registers *caller) {
    uint64_t own = 0, offset = 0, back = 0;
    struct tl_module *module = tl_address_space_module(space, stack->registers->pc, &own);
    if (!module || module->is_go || has_unwind_information(module, own) ||
        !tl_find_return_slot(module, own, &offset))
        return false;
    uint64_t slot = stack->registers->values[TL_NATIVE_SP] + offset;
    if (!tl_memory_read(stack->memory, slot, &back)) return false;
    module = tl_address_space_module(space, back - 1, &own);
    if (!module || tl_call_before(module, own + 1, 0) == TL_NO_CALL) return false;
    *caller = *stack->registers;
    caller->pc = back - 1;
    tl_register_set(caller, TL_NATIVE_SP, slot + sizeof back);
    return true;
}

static bool find_go_frame_size(const struct tl_address_space *space, uint64_t address, uint64_t *size) {
    uint64_t own = 0;
    struct tl_module *module = tl_address_space_module(space, address, &own);
    return module && module->is_go && tl_go_frame_size(module, own, size);
}

/* Go is unwound by frame pointers, which skip the caller of a function that has set up none. Returns an
 * address in the call, or 0. */
static uint64_t find_go_caller(const struct tl_address_space *space, const struct tl_raw_stack *stack) {
    uint64_t size = 0, back = 0;
    if (!find_go_frame_size(space, stack->registers->pc, &size)) return 0;
    bool found = space->unwinder.machine == EM_AARCH64
                     ? !size && tl_register_get(stack->registers, TL_AARCH64_LR, &back)
                     : tl_memory_read(stack->memory, stack->registers->values[TL_NATIVE_SP] + size, &back);
    return found && find_go_frame_size(space, back - 1, &size) ? back - 1 : 0;
}

struct tl_walk tl_address_space_unwind(struct tl_address_space *space, const struct tl_raw_stack *stack,
                                       uint64_t *addresses, size_t capacity) {
    if (!space->unwinder.cache) {
        space->unwinder.cache = tl_alloc(CACHED_RULES, sizeof *space->unwinder.cache);
        space->unwinder.cache_size = CACHED_RULES;
    }
    struct tl_registers at_call;
    size_t left = capacity && leave_frameless_function(space, stack, &at_call);
    if (left) addresses[0] = stack->registers->pc;
    struct tl_walk walk = tl_unwind(&space->unwinder, left ? &at_call : stack->registers, stack->memory,
                                    addresses + left, capacity - left);
    walk.count += left;
    uint64_t caller = walk.count && walk.count < capacity ? find_go_caller(space, stack) : 0;
    if (caller && (walk.count == 1 || addresses[1] != caller)) {
        memmove(addresses + 2, addresses + 1, (walk.count++ - 1) * sizeof *addresses);
        addresses[1] = caller;
    }
    if (walk.end == TL_WALK_CUT && walk.count && is_entry_code(space, addresses[walk.count - 1]))
        walk.end = TL_WALK_WHOLE;
    return walk;
}
