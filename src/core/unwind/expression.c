#include "core/unwind/expression.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, /* then 1s, 2u, 2s, 4u, 4s, 8u */
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

enum { MAX_DEPTH = 16, MAX_STEPS = 256 };

/* Any fault fails `code`, which ends the run. */
struct evaluator {
    const struct tl_rule *rule;
    const struct tl_registers *registers;
    const struct tl_memory *memory;
    struct tl_cursor code;
    uint64_t stack[MAX_DEPTH];
    size_t depth;
};

static uint64_t fail(struct evaluator *run) {
    tl_cursor_fail(&run->code);
    return 0;
}

static void push(struct evaluator *run, uint64_t value) {
    if (run->depth == MAX_DEPTH)
        fail(run);
    else
        run->stack[run->depth++] = value;
}

static uint64_t pop(struct evaluator *run) {
    return run->depth ? run->stack[--run->depth] : fail(run);
}

static uint64_t peek(struct evaluator *run, size_t below) {
    return below < run->depth ? run->stack[run->depth - 1 - below] : fail(run);
}

static uint64_t take_constant(struct evaluator *run, uint8_t opcode) {
    unsigned size = 1U << (opcode - OP_CONST1U) / 2;
    uint64_t value = tl_take_uint(&run->code, size), sign = opcode & 1 ? 1ULL << (size * 8 - 1) : 0;
    return (value ^ sign) - sign;
}

static uint64_t take_based(struct evaluator *run, uint64_t number) {
    uint64_t value;
    if (!tl_register_get(run->registers, number, &value)) return fail(run);
    return value + tl_take_leb128(&run->code, true);
}

static uint64_t load(struct evaluator *run, uint64_t address) {
    uint64_t value;
    return !run->code.failed && tl_memory_read(run->memory, address, &value) ? value : fail(run);
}

static void jump(struct evaluator *run, bool taken) {
    int16_t distance = (int16_t)tl_take_u16(&run->code);
    if (!taken || run->code.failed) return;
    uint64_t target = run->rule->expression_size - run->code.left + (uint64_t)distance;
    run->code = tl_cursor_over(run->rule->expression, run->rule->expression_size);
    tl_take(&run->code, target);
}

static uint64_t combine(struct evaluator *run, uint8_t opcode) {
    uint64_t b = pop(run), a = pop(run);
    switch (opcode) {
    case OP_SWAP: push(run, b); return a;
    case OP_AND: return a & b;
    case OP_MINUS: return a - b;
    case OP_MUL: return a * b;
    case OP_OR: return a | b;
    case OP_PLUS: return a + b;
    case OP_SHL: return b < 64 ? a << b : 0;
    case OP_SHR: return b < 64 ? a >> b : 0;
    case OP_XOR: return a ^ b;
    case OP_EQ: return a == b;
    case OP_NE: return a != b;
    case OP_GE: return (int64_t)a >= (int64_t)b;
    case OP_GT: return (int64_t)a > (int64_t)b;
    case OP_LE: return (int64_t)a <= (int64_t)b;
    case OP_LT: return (int64_t)a < (int64_t)b;
    default: return fail(run);
    }
}

static uint64_t compute(struct evaluator *run, uint8_t opcode) {
    if (opcode >= OP_LIT0 && opcode <= OP_LIT31) return opcode - OP_LIT0;
    if (opcode >= OP_BREG0 && opcode <= OP_BREG31) return take_based(run, opcode - OP_BREG0);
    if (opcode >= OP_CONST1U && opcode <= OP_CONST8S) return take_constant(run, opcode);
    switch (opcode) {
    case OP_DEREF: return load(run, pop(run));
    case OP_CONSTU:
    case OP_CONSTS: return tl_take_leb128(&run->code, opcode == OP_CONSTS);
    case OP_BREGX: return take_based(run, tl_take_varint(&run->code));
    case OP_DUP: return peek(run, 0);
    case OP_OVER: return peek(run, 1);
    case OP_PICK: return peek(run, tl_take_u8(&run->code));
    case OP_NEG: return 0 - pop(run);
    case OP_NOT: return ~pop(run);
    case OP_PLUS_UCONST: return pop(run) + tl_take_varint(&run->code);
    default: return combine(run, opcode);
    }
}

bool tl_evaluate(const struct tl_rule *rule, const struct tl_registers *registers,
                 const struct tl_memory *memory, const uint64_t *cfa, uint64_t *result) {
    struct evaluator run = {.rule = rule, .registers = registers, .memory = memory};
    run.code = tl_cursor_over(rule->expression, rule->expression_size);
    if (cfa) push(&run, *cfa);
    for (unsigned steps = 0; run.code.left; steps++) {
        if (steps == MAX_STEPS) return false;
        uint8_t opcode = tl_take_u8(&run.code);
        if (opcode == OP_SKIP || opcode == OP_BRA)
            jump(&run, opcode == OP_SKIP || pop(&run));
        else if (opcode == OP_DROP)
            pop(&run);
        else if (opcode != OP_NOP)
            push(&run, compute(&run, opcode));
    }
    *result = pop(&run);
    return !run.code.failed;
}
