#include "code/arguments/layout.h"

#include "code/arguments/convention.h"
#include "code/arguments/locations.h"
#include "code/plan/future_state.h"
#include "code/symbols/assignments.h"

#include <dwarf.h>

/* Rust's convention is not fixed, and DWARF does not mark `extern "C"`. Both pass these alike: a scalar, a
 * wrapper of a small integer, and a reference with a length or a table. Both return a large value in memory.
 */
static bool is_plain_in_rust(struct tl_type type, bool is_result) {
    if (is_result && type.size > 2 * TL_WORD) return tl_type_alignment(type) <= TL_WORD;
    if (!tl_type_has_parts(type)) return type.kind != TL_TYPE_UNKNOWN;
    struct tl_type inner = tl_type_unwrapped(type);
    return !type.size || tl_is_wide_pointer(type) ||
           (inner.kind >= TL_TYPE_SIGNED && inner.kind <= TL_TYPE_POINTER && inner.size <= TL_WORD);
}

static bool has_known_convention(const struct tl_signature *signature, struct tl_type type, bool is_result) {
    if (signature->has_own_convention) return false;
    return signature->language == TL_LANGUAGE_C ||
           (signature->language == TL_LANGUAGE_RUST && is_plain_in_rust(type, is_result));
}

static bool allot(const struct tl_signature *signature, struct tl_allotment *taken, struct tl_type type,
                  struct tl_value_place *place) {
    /* LLVM has passed wide integers and Rust's pairs in several ways where the registers run out. */
    bool may_split = signature->is_from_llvm && type.size > TL_WORD &&
                     (signature->language == TL_LANGUAGE_RUST || type.kind == TL_TYPE_SIGNED ||
                      type.kind == TL_TYPE_UNSIGNED);
    if (!has_known_convention(signature, type, false) ||
        (may_split && taken->integers + 2 > tl_convention.integer_count))
        return false;
    if (signature->is_old_style && type.kind == TL_TYPE_REAL && type.size < TL_WORD) {
        struct tl_value_place as_double = {0};
        tl_allot_argument(taken, type, &as_double);
        TL_RELEASE(&as_double);
        return true;
    }
    return tl_allot_argument(taken, type, place);
}

static void follow_convention(struct tl_call_layout *layout) {
    const struct tl_signature *signature = &layout->signature;
    struct tl_allotment taken = {0};
    bool is_known = has_known_convention(signature, signature->result, true) &&
                    tl_allot_result(&taken, signature->result, &layout->result);
    layout->has_result_address = taken.integers;
    is_known &= !signature->is_incomplete;
    for (size_t i = 0; is_known && i < signature->parameters.count; i++)
        is_known = allot(signature, &taken, signature->parameters.items[i].type, &layout->conventional[i]);
    layout->is_all_conventional = is_known;
}

enum verdict { SILENT, AGREES, DIFFERS };

static enum verdict compare(const struct tl_piece *piece, const struct tl_value_place *conventional) {
    struct tl_byte expected = tl_place_at(conventional, piece->offset).source;
    if (!expected.kind || piece->source.kind <= TL_BYTE_CONSTANT) return SILENT;
    return tl_same_byte(piece->source, expected) ? AGREES : DIFFERS;
}

static bool is_shared(const struct tl_call_layout *layout, const struct tl_piece *piece) {
    for (size_t i = 0; i < layout->signature.parameters.count; i++)
        TL_EACH (other, &layout->actual[i])
            if (other != piece && tl_pieces_overlap(piece, other)) return true;
    return false;
}

/* Where a function begins by assigning one parameter to another, DWARF gives both the same place. */
static void drop_shared(struct tl_call_layout *layout) {
    TL_ARRAY(struct tl_piece *) doubtful = {0};
    for (size_t i = 0; i < layout->signature.parameters.count; i++)
        TL_EACH (piece, &layout->actual[i])
            if (is_shared(layout, piece) &&
                (layout->signature.may_be_rewritten || compare(piece, &layout->conventional[i]) != AGREES))
                TL_PUSH(&doubtful, piece);
    TL_EACH (piece, &doubtful) (*piece)->source = (struct tl_byte){0};
    TL_RELEASE(&doubtful);
}

/* DWARF from GCC does not mention an attribute such as ms_abi, but its locations give that away. */
static bool contradicts_convention(const struct tl_call_layout *layout) {
    for (size_t i = 0; i < layout->signature.parameters.count; i++)
        TL_EACH (piece, &layout->actual[i])
            if (compare(piece, &layout->conventional[i]) == DIFFERS) return true;
    return false;
}

static void prefer_convention(struct tl_call_layout *layout) {
    const struct tl_signature *signature = &layout->signature;
    if (contradicts_convention(layout)) {
        /* Clang would have named another convention, so it has left a parameter out. */
        layout->signature.is_incomplete |= signature->is_from_llvm;
        if (tl_type_has_parts(signature->result) || signature->result.size > TL_WORD)
            layout->result.count = 0;
        return;
    }
    for (size_t i = 0; i < signature->parameters.count; i++) {
        if (layout->conventional[i].count) layout->actual[i].count = 0;
        TL_EACH (piece, &layout->conventional[i]) TL_PUSH(&layout->actual[i], *piece);
    }
}

/* A caller that knows that an object is never read passes its address without filling it. */
static void drop_unread(struct tl_call_layout *layout) {
    for (size_t i = 0; i < layout->signature.parameters.count; i++)
        TL_EACH (piece, &layout->actual[i])
            if (piece->source.is_loaded && piece->source.kind == TL_BYTE_REGISTER &&
                !tl_may_use_argument(layout->module, layout->function, piece->source.register_))
                piece->source = (struct tl_byte){0};
}

/* LLVM folds `flags |= 4` into a constant that it has made of the parameter, and describes only the outcome.
 * So does GCC 16, where earlier ones list each value in turn. */
static void drop_changed_constants(struct tl_call_layout *layout) {
    for (size_t i = 0; i < layout->signature.parameters.count; i++) {
        struct tl_parameter *parameter = &layout->signature.parameters.items[i];
        bool has_constant = false;
        TL_EACH (piece, &layout->actual[i]) has_constant |= piece->source.kind == TL_BYTE_CONSTANT;
        if (has_constant &&
            (layout->signature.is_from_llvm || dwarf_hasattr(&parameter->die, DW_AT_const_value)) &&
            tl_source_assigns(layout->module, layout->function, parameter->name))
            layout->actual[i].count = 0;
    }
}

static void place_in_future(struct tl_call_layout *layout) {
    unsigned argument = 0;
    if (!tl_find_future_state(layout->module, layout->function->start, layout->function->end, &argument,
                              &(uint64_t){0}))
        return;
    struct tl_byte future = tl_behind(tl_in_register(tl_convention.integers[argument]));
    for (size_t i = 0; i < layout->signature.parameters.count; i++) {
        const struct tl_parameter *parameter = &layout->signature.parameters.items[i];
        tl_place_add(&layout->actual[i], 0, parameter->type.size, tl_byte_after(future, parameter->offset));
    }
}

void tl_layout_read(struct tl_call_layout *layout, struct tl_module *module,
                    const struct tl_function *function, bool is_future) {
    *layout = (struct tl_call_layout){module, function, .is_future = is_future};
    const struct tl_signature *signature = &layout->signature;
    layout->has_dwarf = tl_signature_read(module, function, &layout->signature) && !signature->is_untyped;
    layout->no_dwarf = tl_module_dwarf_fault(module, function->start);
    if (!layout->no_dwarf)
        layout->no_dwarf =
            "it has no debug information; build with -g, or use --arg with arg0, arg1 and so on";
    if (layout->has_dwarf && is_future) tl_signature_open_future(&layout->signature);
    size_t count = signature->parameters.count;
    layout->conventional = tl_alloc(count + 1, sizeof *layout->conventional);
    layout->actual = tl_alloc(count + 1, sizeof *layout->actual);
    if (layout->has_dwarf && is_future) place_in_future(layout);
    if (!layout->has_dwarf || is_future) return;
    follow_convention(layout);
    /* By then the function's beginning may have changed its parameters. */
    if (tl_function_is_continuation(function)) return;
    tl_locate_parameters(module, function, signature, layout->actual);
    drop_shared(layout);
    if (signature->may_be_rewritten) drop_changed_constants(layout);
    if (signature->keeps_convention) prefer_convention(layout);
    drop_unread(layout);
}

void tl_layout_release(struct tl_call_layout *layout) {
    for (size_t i = 0; i < layout->signature.parameters.count; i++) {
        TL_RELEASE(&layout->conventional[i]);
        TL_RELEASE(&layout->actual[i]);
    }
    tl_free(layout->conventional);
    tl_free(layout->actual);
    TL_RELEASE(&layout->result);
    tl_signature_release(&layout->signature);
}

bool tl_layout_has_result(const struct tl_call_layout *layout, struct tl_callers *callers) {
    const struct tl_signature *signature = &layout->signature;
    /* What resumes a coroutine returns nothing, whatever its DWARF says. */
    if (tl_function_is_continuation(layout->function) && !layout->function->is_part) return false;
    if (!layout->has_dwarf)
        return !tl_function_is_clone(layout->function) ||
               tl_returns_in(callers, layout->module, layout->function, tl_convention.result);
    /* No caller needs the address of a result in memory, so an optimiser need not return it. */
    if (layout->has_result_address) return !signature->may_be_rewritten;
    TL_EACH (piece, &layout->result)
        if (signature->may_lack_result &&
            !tl_returns_in(callers, layout->module, layout->function, piece->source.register_))
            return false;
    return true;
}
