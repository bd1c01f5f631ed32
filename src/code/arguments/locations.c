#include "code/arguments/locations.h"

#include "code/arguments/convention.h"
#include "code/arguments/effects.h"
#include "code/arguments/prologue.h"
#include "core/base/compiler.h"

#include <dwarf.h>
#include <string.h>

enum { LARGEST_COPY = 512, MOST_ENTRIES = 64 };

struct tracer {
    const struct tl_signature *signature;
    struct tl_prologue *whole; /* has run as far as it can */
    struct tl_prologue *moment;
    struct tl_byte stack_pointer[TL_WORD], frame_pointer[TL_WORD]; /* after LLVM's prologue */
    uint64_t written; /* a bit for each register that the function writes */
    /* The attribute of the location that is being read. */
    Dwarf_Attribute attribute;
    bool is_lasting; /* it is for the whole function, and so says nothing of the prologue */
    bool is_late;    /* it begins after the prologue, where instructions may have been moved past it */
    bool allows_constants;
};

/* The top of DWARF's stack. */
struct term {
    struct tl_byte bytes[TL_VECTOR_SIZE];
    uint64_t addend;
    bool is_value; /* and not the address of one */
};

static struct term constant_term(const uint8_t *bytes, size_t size, uint8_t filler) {
    struct term term = {0};
    for (size_t i = 0; i < TL_COUNT(term.bytes); i++)
        term.bytes[i] = (struct tl_byte){.kind = TL_BYTE_CONSTANT, .at = i < size ? bytes[i] : filler};
    return term;
}

static struct term number_term(uint64_t number, bool is_signed) {
    return constant_term((const uint8_t *)&number, sizeof number,
                         is_signed && (int64_t)number < 0 ? UINT8_MAX : 0);
}

static struct term register_term(struct tracer *tracer, uint64_t dwarf_number) {
    struct term term = {0};
    uint64_t vector = dwarf_number - tl_convention.first_dwarf_vector;
    uint64_t number = vector < TL_REGISTERS - TL_FIRST_VECTOR ? TL_FIRST_VECTOR + vector : dwarf_number;
    if (number >= TL_REGISTERS || (number >= TL_FIRST_VECTOR && number == dwarf_number)) return term;
    /* Where GCC has not tracked a parameter, it names the register that it is later moved to. */
    if (tracer->is_lasting && !tracer->signature->is_from_llvm && !tracer->signature->is_tracked &&
        tracer->written & tl_register_bit((unsigned)number))
        return term;
    for (unsigned i = 0; i < TL_COUNT(term.bytes); i++) {
        struct tl_byte byte = tracer->moment->registers[number][i];
        bool has_moved = byte.kind == TL_BYTE_REGISTER && byte.register_ != number;
        if (!tracer->is_late || !has_moved) term.bytes[i] = byte;
    }
    return term;
}

/* LLVM counts from the finished frame, even in a location that begins earlier. */
static struct term base_term(struct tracer *tracer, uint64_t dwarf_number, uint64_t addend) {
    struct term term = register_term(tracer, dwarf_number);
    if (tracer->signature->is_from_llvm && dwarf_number == tl_convention.stack_pointer)
        memcpy(term.bytes, tracer->stack_pointer, sizeof tracer->stack_pointer);
    else if (dwarf_number == tl_convention.frame_pointer && tracer->frame_pointer->kind == TL_BYTE_FRAME)
        memcpy(term.bytes, tracer->frame_pointer, sizeof tracer->frame_pointer);
    else if (tracer->is_lasting && !tracer->signature->is_from_llvm)
        term = (struct term){0};
    term.addend = addend;
    return term;
}

static bool names_register(const Dwarf_Op *operation, uint64_t *number) {
    *number = operation->atom == DW_OP_regx ? operation->number : operation->atom - (unsigned)DW_OP_reg0;
    return operation->atom == DW_OP_regx || (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31);
}

/* The attribute's expression, if that is one operation. */
static const Dwarf_Op *sole_operation(Dwarf_Attribute *attribute) {
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    return !dwarf_getlocation(attribute, &operations, &count) && count == 1 ? operations : NULL;
}

static struct term frame_term(struct tracer *tracer, uint64_t addend) {
    Dwarf_Die function = tracer->signature->die;
    Dwarf_Attribute attribute;
    const Dwarf_Op *base = sole_operation(dwarf_attr(&function, DW_AT_frame_base, &attribute));
    struct term term = {.addend = addend};
    uint64_t number = 0;
    if (base && names_register(base, &number)) return base_term(tracer, number, addend);
    if (base && base->atom == DW_OP_call_frame_cfa) tl_set_frame_address(term.bytes, 0);
    return term;
}

static struct term entry_term(struct tracer *tracer, const Dwarf_Op *operation) {
    Dwarf_Attribute inner;
    const Dwarf_Op *named =
        dwarf_getlocation_attr(&tracer->attribute, operation, &inner) ? NULL : sole_operation(&inner);
    uint64_t number = 0, now = tracer->moment->address;
    if (!named || !names_register(named, &number)) return (struct term){0};
    tl_prologue_run(tracer->moment, tracer->moment->function->start);
    struct term term = register_term(tracer, number);
    tl_prologue_run(tracer->moment, now);
    return term;
}

/* What that byte of memory holds while the location is valid. */
static struct tl_byte content_of(struct tracer *tracer, struct tl_byte memory) {
    struct tl_byte stored = {0};
    if (memory.kind != TL_BYTE_STACK || memory.is_loaded) return memory;
    if (tracer->is_late && !tracer->signature->is_from_llvm && memory.at < 0) return stored;
    if (!tracer->is_lasting && tl_prologue_stored(tracer->moment, memory.at, false, &stored)) return stored;
    if (tracer->is_lasting || tracer->signature->is_from_llvm)
        tl_prologue_stored(tracer->whole, memory.at, true, &stored);
    /* Microsoft's convention has the function put its registers among the arguments. */
    return memory.at < 0 || (tracer->is_lasting && stored.kind == TL_BYTE_REGISTER) ? stored : memory;
}

static struct term load(struct tracer *tracer, const struct term *address, uint64_t size) {
    struct term term = {0};
    struct tl_byte memory = tl_pointee(address->bytes, (int64_t)address->addend);
    for (uint64_t i = 0; i < size && i < TL_WORD; i++)
        term.bytes[i] = content_of(tracer, tl_byte_after(memory, i));
    return term;
}

/* Keeps one bit, or whole bytes. What is above becomes `above`. */
static void narrow(struct term *term, uint64_t bits, struct tl_byte above) {
    if (term->addend || (bits != 1 && bits % 8)) *term = (struct term){0};
    if (bits == 1 && term->bytes->kind) term->bytes->is_low_bit = true;
    for (uint64_t i = (bits + 7) / 8; i < TL_COUNT(term->bytes); i++) term->bytes[i] = above;
}

static void convert(struct tracer *tracer, const Dwarf_Op *operation, struct term *term) {
    Dwarf_Die type;
    bool is_integer = !dwarf_getlocation_die(&tracer->attribute, operation, &type) &&
                      tl_die_number(&type, DW_AT_encoding) != DW_ATE_float;
    /* LLVM's type of one bit tells its width only by its name. */
    bool is_bit = is_integer && !strcmp(tl_die_name(&type), "DW_ATE_unsigned_1");
    narrow(term,
           is_bit       ? 1
           : is_integer ? 8 * tl_die_number(&type, DW_AT_byte_size)
                        : 0,
           (struct tl_byte){0});
}

static bool is_number(const Dwarf_Op *operation, uint64_t *number) {
    bool is_literal = operation->atom >= DW_OP_lit0 && operation->atom <= DW_OP_lit31;
    *number = is_literal ? operation->atom - (unsigned)DW_OP_lit0 : operation->number;
    return is_literal || (operation->atom >= DW_OP_const1u && operation->atom <= DW_OP_consts);
}

/* The operation that an expression begins with. */
static struct term first_term(struct tracer *tracer, const Dwarf_Op *operation) {
    struct term term = {0};
    uint64_t number = 0;
    Dwarf_Block block;
    unsigned atom = operation->atom;
    if (is_number(operation, &number))
        return number_term(number, atom >= DW_OP_const1u && atom <= DW_OP_consts && atom % 2);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return base_term(tracer, atom - DW_OP_breg0, operation->number);
    if (atom == DW_OP_bregx) return base_term(tracer, operation->number, operation->number2);
    if (atom == DW_OP_fbreg) return frame_term(tracer, operation->number);
    if (atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value) return entry_term(tracer, operation);
    if (names_register(operation, &number)) term = register_term(tracer, number);
    if (atom == DW_OP_implicit_value &&
        !dwarf_getlocation_implicit_value(&tracer->attribute, operation, &block))
        term = constant_term(block.data, block.length, 0);
    term.is_value = true;
    return term;
}

/* Anything that computes a new value gives an unknown one: the parameter has been changed by then. */
static struct term evaluate(struct tracer *tracer, const Dwarf_Op *operation, const Dwarf_Op *end) {
    struct term unknown = {.is_value = true};
    if (operation == end) return unknown;
    struct term term = first_term(tracer, operation);
    while (++operation < end) {
        uint64_t mask = 0;
        if (is_number(operation, &mask) && operation + 1 < end && operation[1].atom == DW_OP_and &&
            !(mask & (mask + 1))) {
            narrow(&term, (uint64_t)__builtin_popcountll(mask), (struct tl_byte){.kind = TL_BYTE_CONSTANT});
            operation++;
            continue;
        }
        switch (operation->atom) {
        case DW_OP_plus_uconst: term.addend += operation->number; break;
        case DW_OP_deref: term = load(tracer, &term, TL_WORD); break;
        case DW_OP_deref_size: term = load(tracer, &term, operation->number); break;
        case DW_OP_convert:
        case DW_OP_GNU_convert: convert(tracer, operation, &term); break;
        case DW_OP_stack_value: term.is_value = true; break;
        default: return unknown;
        }
    }
    return term.is_value && term.addend ? unknown : term;
}

static void add_byte(struct tracer *tracer, struct tl_value_place *place, uint64_t offset,
                     struct tl_byte byte, bool is_of_constant) {
    bool is_usable = byte.kind == TL_BYTE_CONSTANT ? tracer->allows_constants || !is_of_constant
                                                   : byte.kind != TL_BYTE_FRAME;
    if (byte.kind == TL_BYTE_CONSTANT && byte.is_low_bit)
        byte = (struct tl_byte){.kind = byte.kind, .at = byte.at & 1};
    tl_place_add(place, offset, 1, is_usable ? byte : (struct tl_byte){0});
}

static void add_term(struct tracer *tracer, const struct term *term, uint64_t offset, uint64_t size,
                     struct tl_value_place *place) {
    struct tl_byte memory =
        term->is_value ? (struct tl_byte){0} : tl_pointee(term->bytes, (int64_t)term->addend);
    if (term->is_value) {
        for (uint64_t i = 0; i < size && i < TL_COUNT(term->bytes); i++)
            add_byte(tracer, place, offset + i, term->bytes[i], term->bytes->kind == TL_BYTE_CONSTANT);
    } else if (!tl_same_byte(content_of(tracer, memory), memory)) {
        for (uint64_t i = 0; i < size && i < LARGEST_COPY; i++)
            add_byte(tracer, place, offset + i, content_of(tracer, tl_byte_after(memory, i)), true);
        memory = (struct tl_byte){0};
    }
    tl_place_add(place, offset, size, memory);
}

static void add_location(struct tracer *tracer, const Dwarf_Op *operations, size_t count, uint64_t size,
                         struct tl_value_place *place) {
    const Dwarf_Op *end = operations + count;
    for (uint64_t offset = 0; operations < end && offset < size;) {
        const Dwarf_Op *stop = operations;
        while (stop < end && stop->atom != DW_OP_piece && stop->atom != DW_OP_bit_piece) stop++;
        uint64_t length =
            stop < end && stop->atom == DW_OP_piece ? TL_MIN(stop->number, size - offset) : size - offset;
        struct term term =
            evaluate(tracer, operations, stop < end && stop->atom == DW_OP_bit_piece ? operations : stop);
        /* A piece with no location may get one later. */
        if (stop > operations) add_term(tracer, &term, offset, length, place);
        offset += length;
        operations = stop + (stop < end);
    }
}

static void add_constant(struct tracer *tracer, Dwarf_Attribute *attribute, struct tl_type type,
                         struct tl_value_place *place) {
    Dwarf_Block block;
    Dwarf_Word number = 0;
    unsigned form = dwarf_whatform(attribute);
    struct term term = {0};
    /* If LLVM knows just one field, it gives that as the constant of the whole. */
    bool may_be_one_field = tracer->signature->is_from_llvm &&
                            (type.size > TL_WORD || tl_type_has_parts(tl_type_unwrapped(type)));
    if (!dwarf_formblock(attribute, &block))
        term = constant_term(block.data, block.length, 0);
    else if (!may_be_one_field && !dwarf_formudata(attribute, &number))
        term = number_term(number, form == DW_FORM_sdata || form == DW_FORM_implicit_const);
    term.is_value = true;
    add_term(tracer, &term, 0, type.size, place);
}

/* Later entries of a list may tell of bytes that earlier ones leave out. */
static void add_list(struct tracer *tracer, uint64_t size, struct tl_value_place *place) {
    const struct tl_function *function = tracer->whole->function;
    uint64_t body = TL_MAX(tracer->signature->prologue_end, function->start);
    Dwarf_Addr base = 0, start = 0, end = 0;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    ptrdiff_t at = 0;
    for (int i = 0; i < MOST_ENTRIES && (at = dwarf_getlocations(&tracer->attribute, at, &base, &start, &end,
                                                                 &operations, &count)) > 0;
         i++) {
        tracer->is_lasting = end == (Dwarf_Addr)-1;
        /* LLVM's is so only after the prologue, which may have loaded the register from the stack. */
        if (tracer->is_lasting)
            start = tracer->signature->is_tracked && tl_prologue_run(tracer->moment, body) ? body
                                                                                           : function->start;
        if (start < function->start || start >= function->end) continue;
        if (!tl_prologue_run(tracer->moment, start)) return;
        tracer->is_late = start > body;
        tracer->allows_constants = tracer->signature->may_be_rewritten && !tracer->is_late;
        add_location(tracer, operations, count, size, place);
    }
}

static bool lies_within(const struct tl_byte *base, struct tl_spot spot, const struct tl_piece *piece) {
    struct tl_byte memory = tl_pointee(base, spot.offset);
    return memory.kind && (uint64_t)memory.at - (uint64_t)piece->source.at < piece->size;
}

/* LLVM describes a structure on the stack even if the function never reads it, and then callers may not fill
 * it. */
static bool is_ever_read(struct tracer *tracer, const struct tl_piece *piece) {
    const struct tl_function *function = tracer->whole->function;
    struct tl_instruction instruction;
    struct tl_effects effects;
    for (uint64_t at = function->start; tl_decode(tracer->whole->module, at, function->end, &instruction);
         at = tl_end_of(&instruction)) {
        if (!tl_effects_of(&instruction, &effects) || !effects.memory.is_memory) continue;
        if ((effects.memory.register_ == tl_convention.stack_pointer &&
             lies_within(tracer->stack_pointer, effects.memory, piece)) ||
            (effects.memory.register_ == tl_convention.frame_pointer &&
             lies_within(tracer->frame_pointer, effects.memory, piece)))
            return true;
    }
    return false;
}

/* Where an argument is passed by address and that goes on the stack, LLVM describes the address as if it were
 * the argument. In Rust, what is passed so depends on the version, and on whether the function is `extern
 * "C"`. */
static struct tl_byte correct_stack_location(struct tracer *tracer, struct tl_type type,
                                             const struct tl_piece *piece) {
    struct tl_byte unknown = {0};
    if (type.kind != TL_TYPE_UNKNOWN && !tracer->signature->keeps_convention && !is_ever_read(tracer, piece))
        return unknown;
    if (tracer->signature->language != TL_LANGUAGE_C)
        return type.size <= TL_WORD || tl_is_wide_pointer(type) ? piece->source : unknown;
    struct tl_value_place usual = {0};
    bool is_known = tl_allot_argument(&(struct tl_allotment){0}, type, &usual);
    bool is_by_address = tl_place_at(&usual, 0).source.is_loaded;
    TL_RELEASE(&usual);
    return !is_known ? unknown : is_by_address ? tl_behind(piece->source) : piece->source;
}

static void correct(struct tracer *tracer, struct tl_type type, struct tl_piece *piece) {
    /* A number that was loaded through a pointer is no argument, but has replaced one. */
    if (type.kind != TL_TYPE_UNKNOWN && !tl_type_has_parts(type)) {
        if (piece->source.is_loaded) piece->source = (struct tl_byte){0};
    } else if (tracer->signature->is_from_llvm && piece->source.kind == TL_BYTE_STACK &&
               !piece->source.is_loaded && piece->size >= type.size) {
        piece->source = correct_stack_location(tracer, type, piece);
    }
}

static void locate(struct tracer *tracer, struct tl_parameter *parameter, struct tl_value_place *place) {
    struct tl_type type = parameter->type;
    uint64_t size = type.kind == TL_TYPE_UNKNOWN && !type.size ? UINT32_MAX : type.size;
    tracer->allows_constants = tracer->signature->may_be_rewritten;
    if (dwarf_attr(&parameter->die, DW_AT_const_value, &tracer->attribute))
        add_constant(tracer, &tracer->attribute, type, place);
    else if (dwarf_attr(&parameter->die, DW_AT_location, &tracer->attribute))
        add_list(tracer, size, place);
    TL_EACH (piece, place) correct(tracer, type, piece);
}

/* Where only some paths need a frame, the line table's prologue ends before that is made. */
static void find_frame(struct tracer *tracer) {
    struct tl_prologue *prologue = tracer->moment;
    if (!tracer->signature->prologue_end || !tl_prologue_run(prologue, tracer->signature->prologue_end))
        return;
    const struct tl_byte *stack_pointer = prologue->registers[tl_convention.stack_pointer];
    memcpy(tracer->frame_pointer, prologue->registers[tl_convention.frame_pointer],
           sizeof tracer->frame_pointer);
    if (stack_pointer->at != -tl_convention.return_address_size ||
        !(tracer->written & tl_register_bit(tl_convention.stack_pointer)))
        memcpy(tracer->stack_pointer, stack_pointer, sizeof tracer->stack_pointer);
}

void tl_locate_parameters(const struct tl_module *module, const struct tl_function *function,
                          const struct tl_signature *signature, struct tl_value_place *places) {
    struct tracer tracer = {signature, tl_prologue_new(module, function),
                            .moment = tl_prologue_new(module, function)};
    tl_prologue_run(tracer.whole, function->end);
    tracer.written = tl_registers_written(module, function);
    find_frame(&tracer);
    TL_EACH (parameter, &signature->parameters)
        if (parameter->has_die) locate(&tracer, parameter, &places[parameter - signature->parameters.items]);
    tl_prologue_free(tracer.whole);
    tl_prologue_free(tracer.moment);
}
