#include "code/arguments/usage.h"

#include "code/arguments/convention.h"
#include "code/arguments/effects.h"

enum { MOST_STEPS = 4096, MOST_CALLERS = 64 };

/* Over all paths, until the register is written. */
struct usage {
    bool reads_low, reads_whole;
    bool may_read;  /* by an instruction that leaves the width open */
    bool is_passed; /* it is still there where the code goes out of sight */
    bool is_written;
    bool is_needed; /* it is read, and not just put in the frame, as even one that holds nothing may be */
};

struct walk {
    const struct tl_module *module;
    const struct tl_function *function;
    uint64_t bit;
    struct usage usage;
    struct tl_map seen;
    TL_ARRAY(uint64_t) pending;
};

/* Unoptimised code puts each argument in its frame before anything else, and never reads the register again.
 */
static bool puts_in_frame(const struct tl_effects *effects, uint64_t bit) {
    const struct tl_data_move *move = effects->moves;
    return effects->move_count == 1 && move->to.is_memory && !move->from.is_memory &&
           tl_register_bit(move->from.register_) == bit &&
           (move->to.register_ == tl_convention.frame_pointer ||
            move->to.register_ == tl_convention.stack_pointer);
}

static void walk_path(struct walk *walk, uint64_t address) {
    struct usage *usage = &walk->usage;
    struct tl_instruction instruction;
    for (; !tl_map_get(&walk->seen, address); address = tl_end_of(&instruction)) {
        struct tl_effects effects;
        tl_map_set(&walk->seen, address, 1);
        if (walk->seen.count > MOST_STEPS || address < walk->function->start ||
            !tl_decode(walk->module, address, walk->function->end, &instruction) ||
            !tl_effects_of(&instruction, &effects)) {
            usage->is_passed = true;
            return;
        }
        usage->reads_low |= (effects.reads_low & walk->bit) != 0;
        usage->reads_whole |= (effects.reads_whole & walk->bit) != 0;
        usage->is_needed |=
            (effects.reads_low | effects.reads_whole) & walk->bit && !puts_in_frame(&effects, walk->bit);
        usage->may_read |= (effects.may_read & walk->bit) != 0;
        usage->is_written |= (effects.writes & walk->bit) || instruction.flow == TL_FLOW_CALL;
        usage->is_passed |= instruction.flow == TL_FLOW_CALL || instruction.flow == TL_FLOW_INDIRECT ||
                            (instruction.flow == TL_FLOW_RETURN && tl_convention.returned & walk->bit);
        if (effects.writes & walk->bit || puts_in_frame(&effects, walk->bit) ||
            instruction.flow == TL_FLOW_CALL)
            return;
        if (instruction.is_direct) TL_PUSH(&walk->pending, instruction.target);
        if (!tl_goes_on(&instruction)) return;
    }
}

static struct usage usage_from(const struct tl_module *module, const struct tl_function *function,
                               uint64_t address, unsigned number) {
    struct walk walk = {module, function, .bit = tl_register_bit(number)};
    TL_PUSH(&walk.pending, address);
    while (walk.pending.count) walk_path(&walk, walk.pending.items[--walk.pending.count]);
    tl_map_release(&walk.seen);
    TL_RELEASE(&walk.pending);
    return walk.usage;
}

enum tl_width tl_argument_width(const struct tl_module *module, const struct tl_function *function,
                                unsigned number) {
    struct usage usage = usage_from(module, function, function->start, number);
    if (usage.reads_whole) return TL_WIDTH_WHOLE;
    return usage.reads_low && !usage.may_read && !usage.is_passed ? TL_WIDTH_LOW : TL_WIDTH_UNKNOWN;
}

bool tl_may_use_argument(const struct tl_module *module, const struct tl_function *function,
                         unsigned number) {
    struct usage usage = usage_from(module, function, function->start, number);
    return usage.reads_low || usage.reads_whole || usage.may_read || usage.is_passed;
}

static void find_calls(struct tl_callers *callers, struct tl_module *module) {
    callers->is_known = true;
    TL_EACH (function, tl_module_functions(module)) {
        struct tl_instruction call;
        for (uint64_t at = function->start; tl_decode(module, at, function->end, &call);
             at = tl_end_of(&call)) {
            if (!call.is_direct || (call.target >= function->start && call.target < function->end)) continue;
            TL_PUSH(&callers->calls,
                    (struct tl_direct_call){function, call.flow == TL_FLOW_CALL ? tl_end_of(&call) : 0,
                                            tl_map_get(&callers->latest, call.target)});
            tl_map_set(&callers->latest, call.target, callers->calls.count);
        }
    }
}

void tl_callers_release(struct tl_callers *callers) {
    tl_map_release(&callers->latest);
    TL_RELEASE(&callers->calls);
    callers->is_known = false;
}

bool tl_returns_in(struct tl_callers *callers, struct tl_module *module, const struct tl_function *function,
                   unsigned number) {
    if (!callers->is_known) find_calls(callers, module);
    size_t place = tl_map_get(&callers->latest, function->start);
    /* Then it is called through pointers, so the optimiser did not know its callers. */
    if (!place) return true;
    /* GCC lets a caller keep its own value in a register that the function leaves alone. */
    struct usage own = usage_from(module, function, function->start, number);
    if (!own.is_written) return false;
    for (unsigned i = 0; place && i < MOST_CALLERS; i++, place = callers->calls.items[place - 1].previous) {
        const struct tl_direct_call *call = &callers->calls.items[place - 1];
        if (usage_from(module, call->caller, call->return_address, number).is_needed) return true;
    }
    return false;
}
