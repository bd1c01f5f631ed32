#include "core/unwind/row.h"

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    /* These three hold an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
};

/* Compilers nest one deep. Each level costs half a kilobyte of the profiled program's stack. */
enum { MAX_REMEMBERED = 4 };

/* The CFA's register and offset outlast an expression, since a later instruction may set just one of them. */
struct state {
    struct tl_row row;
    uint64_t cfa_base;
    int64_t cfa_offset;
};

struct machine {
    const struct tl_cie *cie;
    struct tl_cursor code;
    uint64_t location;
    struct state now, remembered[MAX_REMEMBERED];
    struct tl_row initial;
    size_t depth;
};

static int64_t take_factored(struct machine *machine, bool is_signed) {
    return (int64_t)(tl_take_leb128(&machine->code, is_signed) * (uint64_t)machine->cie->data_factor);
}

static struct tl_rule take_expression(struct tl_cursor *code, enum tl_rule_kind kind) {
    struct tl_cursor bytes = tl_take_cursor(code, tl_take_varint(code));
    return (struct tl_rule){.kind = kind, .expression_size = (uint32_t)bytes.left, .expression = bytes.at};
}

static struct tl_rule offset_rule(enum tl_rule_kind kind, int64_t offset) {
    return (struct tl_rule){.kind = kind, .offset = offset};
}

static struct tl_rule register_rule(uint64_t base, int64_t offset) {
    if (base >= TL_REGISTER_COUNT) return offset_rule(TL_RULE_UNDEFINED, 0);
    return (struct tl_rule){.kind = TL_RULE_REGISTER, .base = (uint8_t)base, .offset = offset};
}

static struct tl_rule take_rule(struct machine *machine, uint8_t opcode, uint64_t number) {
    struct tl_cursor *code = &machine->code;
    switch (opcode) {
    case CFA_OFFSET_EXTENDED: return offset_rule(TL_RULE_AT_OFFSET, take_factored(machine, false));
    case CFA_OFFSET_EXTENDED_SF: return offset_rule(TL_RULE_AT_OFFSET, take_factored(machine, true));
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        return offset_rule(TL_RULE_AT_OFFSET, (int64_t)(0 - (uint64_t)take_factored(machine, false)));
    case CFA_VAL_OFFSET: return offset_rule(TL_RULE_IS_OFFSET, take_factored(machine, false));
    case CFA_VAL_OFFSET_SF: return offset_rule(TL_RULE_IS_OFFSET, take_factored(machine, true));
    case CFA_RESTORE_EXTENDED: return machine->initial.registers[number % TL_REGISTER_COUNT];
    case CFA_SAME_VALUE: return offset_rule(TL_RULE_SAME, 0);
    case CFA_REGISTER: return register_rule(tl_take_varint(code), 0);
    case CFA_EXPRESSION: return take_expression(code, TL_RULE_AT_EXPRESSION);
    case CFA_VAL_EXPRESSION: return take_expression(code, TL_RULE_IS_EXPRESSION);
    case CFA_UNDEFINED: break;
    default: tl_cursor_fail(code);
    }
    return offset_rule(TL_RULE_UNDEFINED, 0);
}

static void set_register(struct machine *machine, uint8_t opcode, uint64_t number) {
    struct tl_rule rule = take_rule(machine, opcode, number);
    if (number < TL_REGISTER_COUNT) machine->now.row.registers[number] = rule;
}

static void define_cfa(struct machine *machine, uint8_t opcode) {
    struct state *now = &machine->now;
    bool sets_base = opcode != CFA_DEF_CFA_OFFSET && opcode != CFA_DEF_CFA_OFFSET_SF;
    if (sets_base) now->cfa_base = tl_take_varint(&machine->code);
    if (opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF)
        now->cfa_offset = take_factored(machine, true);
    else if (opcode != CFA_DEF_CFA_REGISTER)
        now->cfa_offset = (int64_t)tl_take_varint(&machine->code);
    if (sets_base || now->row.cfa.kind != TL_RULE_IS_EXPRESSION)
        now->row.cfa = register_rule(now->cfa_base, now->cfa_offset);
}

static void remember_or_restore(struct machine *machine, bool remember) {
    if (machine->depth == (remember ? MAX_REMEMBERED : 0))
        tl_cursor_fail(&machine->code);
    else if (remember)
        machine->remembered[machine->depth++] = machine->now;
    else
        machine->now = machine->remembered[--machine->depth];
}

static void advance(struct machine *machine, uint64_t steps) {
    machine->location += steps * machine->cie->code_factor;
}

static void execute(struct machine *machine, uint8_t opcode) {
    struct tl_cursor *code = &machine->code;
    struct tl_row *row = &machine->now.row;
    switch (opcode & ~CFA_OPERAND_MASK) {
    case CFA_ADVANCE_LOC: advance(machine, opcode & CFA_OPERAND_MASK); return;
    case CFA_OFFSET: set_register(machine, CFA_OFFSET_EXTENDED, opcode & CFA_OPERAND_MASK); return;
    case CFA_RESTORE: set_register(machine, CFA_RESTORE_EXTENDED, opcode & CFA_OPERAND_MASK); return;
    default: break;
    }
    switch (opcode) {
    case CFA_NOP: break;
    case CFA_SET_LOC: tl_cursor_fail(code); break; /* assemblers never emit it in .eh_frame */
    case CFA_ADVANCE_LOC1: advance(machine, tl_take_u8(code)); break;
    case CFA_ADVANCE_LOC2: advance(machine, tl_take_u16(code)); break;
    case CFA_ADVANCE_LOC4: advance(machine, tl_take_u32(code)); break;
    case CFA_REMEMBER_STATE:
    case CFA_RESTORE_STATE: remember_or_restore(machine, opcode == CFA_REMEMBER_STATE); break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF: define_cfa(machine, opcode); break;
    case CFA_DEF_CFA_EXPRESSION: row->cfa = take_expression(code, TL_RULE_IS_EXPRESSION); break;
    case CFA_AARCH64_NEGATE_RA_STATE: row->return_is_signed = !row->return_is_signed; break;
    case CFA_GNU_ARGS_SIZE: tl_take_varint(code); break;
    default: set_register(machine, opcode, tl_take_varint(code));
    }
}

static bool run(struct machine *machine, struct tl_cursor program, uint64_t address) {
    machine->code = program;
    while (machine->code.left && machine->location <= address) execute(machine, tl_take_u8(&machine->code));
    return !machine->code.failed;
}

bool tl_fde_row(const struct tl_fde *fde, uint64_t address, struct tl_row *row) {
    if (fde->cie.return_register >= TL_REGISTER_COUNT) return false;
    struct machine machine; /* the remembered states are too large to clear for nothing */
    machine.cie = &fde->cie;
    machine.location = fde->start;
    machine.depth = 0;
    machine.now = (struct state){.row.return_register = (uint8_t)fde->cie.return_register};
    machine.initial = machine.now.row;
    if (!run(&machine, fde->cie.program, address)) return false;
    machine.initial = machine.now.row;
    if (!run(&machine, fde->program, address)) return false;
    *row = machine.now.row;
    return row->cfa.kind == TL_RULE_REGISTER || row->cfa.kind == TL_RULE_IS_EXPRESSION;
}
