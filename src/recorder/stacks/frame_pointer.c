/* A walk without rbp stops in the innermost function that needs it. That function's frame record, the saved
 * rbp and the return address, lies somewhere above. So do stale records of earlier calls, and following one
 * would name the wrong caller. A record is believed where the function's prologue puts it, or if it returns
 * to a call of that very function. Only x86-64's prologues are read. */
#include "recorder/stacks/frame_pointer.h"

#include "code/symbols/unwind_info.h"
#include "core/unwind/native.h"
#include "recorder/stacks/machine_code.h"

enum { WORD = 8 };

struct search {
    struct tl_address_space *space;
    const struct tl_raw_stack *stack;
    uint64_t *addresses;
    size_t capacity;
    struct tl_walk cut;
    uint64_t function; /* where the one that needs rbp starts; 0 if it has no unwind information */
};

static enum tl_call_match caller_of_record(const struct search *search, uint64_t record) {
    uint64_t returns_to = 0;
    if (!tl_memory_read(search->stack->memory, record + WORD, &returns_to)) return TL_NO_CALL;
    returns_to &= ~tl_signature_bits();
    uint64_t own = 0;
    const struct tl_module *module = tl_address_space_module(search->space, returns_to - 1, &own);
    if (!module) return tl_address_space_find(search->space, returns_to - 1) ? TL_SOME_CALL : TL_NO_CALL;
    uint64_t end = own + 1;
    return tl_call_before(module, end, search->function - returns_to + end);
}

static struct tl_walk walk_from(const struct search *search, uint64_t record) {
    struct tl_registers registers = *search->stack->registers;
    tl_register_set(&registers, TL_NATIVE_FP, record);
    struct tl_raw_stack stack = *search->stack;
    stack.registers = &registers;
    return tl_address_space_unwind(search->space, &stack, search->addresses, search->capacity);
}

static uint64_t end_of_copy(const struct search *search) {
    return search->stack->memory->stack.address + search->stack->memory->stack.size;
}

/* These two return the record's address, or 0. */
static uint64_t find_by_prologue(const struct search *search, struct tl_frame_size prologue) {
    uint64_t lowest = search->cut.sp + prologue.size;
    if (prologue.is_exact && caller_of_record(search, lowest) != TL_NO_CALL &&
        walk_from(search, lowest).end == TL_WALK_WHOLE)
        return lowest;
    for (uint64_t record = lowest; record < end_of_copy(search); record += WORD)
        if (caller_of_record(search, record) == TL_CALL_OF_FUNCTION) return record;
    return 0;
}

/* Go's code and a JIT's have no known prologue, but small stack frames: take the first whole chain. */
static uint64_t find_by_chain(const struct search *search) {
    for (uint64_t record = search->cut.sp, next = 0; tl_memory_read(search->stack->memory, record, &next);
         record += WORD)
        if (next > record && next < end_of_copy(search) && caller_of_record(search, record) != TL_NO_CALL &&
            walk_from(search, record).end == TL_WALK_WHOLE)
            return record;
    return 0;
}

struct tl_walk tl_unwind_finding_frame_pointer(struct tl_address_space *space,
                                               const struct tl_raw_stack *stack, uint64_t *addresses,
                                               size_t capacity) {
    struct search search = {
        space, stack, addresses, capacity, tl_address_space_unwind(space, stack, addresses, capacity), 0};
    if (search.cut.end != TL_WALK_CUT || !search.cut.count) return search.cut;
    uint64_t stopped_at = addresses[search.cut.count - 1], own = 0;
    struct tl_module *module = tl_address_space_module(space, stopped_at, &own);
    struct tl_fde fde;
    if (!module || !tl_eh_frame_find(tl_module_eh_frame(module), own, &fde))
        return walk_from(&search, find_by_chain(&search));
    search.function = stopped_at - own + fde.start;
    return walk_from(&search, find_by_prologue(&search, tl_read_frame_size(module, fde.start, own + 1)));
}
