#include "guest/agent/hooks/dispatch.h"

enum { RSP = 4, RBP = 5, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct decoder {
    struct tl_dispatch *stub;
    uint64_t at;
    unsigned rex;
    bool is_thread_local;
};

/* What a ModRM byte says. */
struct operands {
    unsigned reg;
    bool is_memory;
    uint64_t value; /* of the other register, or the address */
};

static uint64_t take(struct decoder *code, unsigned size) {
    code->at += size;
    return tl_dispatch_load(code->stub, code->at - size, size);
}

static uint64_t take_signed(struct decoder *code, unsigned size) {
    unsigned unused = 64 - 8 * size;
    return (uint64_t)((int64_t)(take(code, size) << unused) >> unused);
}

static unsigned widen(const struct decoder *code, unsigned number, unsigned rex_bit) {
    return (number & 7) | (code->rex & rex_bit ? 8 : 0);
}

/* For an instruction with no immediate, which ends where its operands do. */
static struct operands take_operands(struct decoder *code) {
    unsigned modrm = (unsigned)take(code, 1), mode = modrm >> 6, base = modrm & 7;
    struct operands operands = {widen(code, modrm >> 3, REX_R), mode != 3, 0};
    bool has_index = operands.is_memory && base == RSP;
    if (has_index) {
        unsigned sib = (unsigned)take(code, 1), index = widen(code, sib >> 3, REX_X);
        if (index != RSP) operands.value = tl_dispatch_get(code->stub, index) << (sib >> 6);
        base = sib & 7;
    }
    bool has_base = mode || base != RBP;
    if (has_base) operands.value += tl_dispatch_get(code->stub, widen(code, base, REX_B));
    if (mode == 1 || mode == 2 || !has_base) operands.value += take_signed(code, mode == 1 ? 1 : 4);
    if (!has_base && !has_index) operands.value += code->at;
    return operands;
}

static uint64_t read_operand(struct decoder *code, struct operands operands) {
    uint64_t segment = code->is_thread_local ? (uintptr_t)__builtin_thread_pointer() : 0;
    return operands.is_memory ? tl_dispatch_load(code->stub, segment + operands.value, 8) : operands.value;
}

static unsigned take_opcode(struct decoder *code) {
    enum { FS = 0x64, NOTRACK = 0x3e, BND = 0xf2, REX = 0x40 };
    unsigned byte = (unsigned)take(code, 1);
    code->is_thread_local = byte == FS;
    if (byte == FS || byte == NOTRACK || byte == BND) byte = (unsigned)take(code, 1);
    code->rex = (byte & 0xf0) == REX ? byte : 0;
    return code->rex ? (unsigned)take(code, 1) : byte;
}

static void set(struct decoder *code, unsigned number, uint64_t value) {
    code->stub->failed |= number == RSP;
    tl_dispatch_set(code->stub, number, value);
}

static void run_wide(struct decoder *code, unsigned opcode) {
    enum { LOAD = 0x8b, LEA = 0x8d, MOVE_SIGNED = 0xc7, REGISTER_OPERAND = 0xc0 };
    if (opcode == MOVE_SIGNED) {
        unsigned modrm = (unsigned)take(code, 1);
        code->stub->failed |= (modrm & ~7U) != REGISTER_OPERAND;
        set(code, widen(code, modrm, REX_B), take_signed(code, 4));
    } else if (opcode == LOAD || opcode == LEA) {
        struct operands operands = take_operands(code);
        set(code, operands.reg, opcode == LEA ? operands.value : read_operand(code, operands));
    } else {
        code->stub->failed = true;
    }
}

/* Returns the target if it is a jump. */
static uint64_t run(struct decoder *code) {
    enum { NOP = 0x90, MOVE = 0xb8, JUMP = 0xe9, HOP = 0xeb, THROUGH = 0xff, THROUGH_JUMP = 4 };
    enum { ENDBR64 = 0xf3, ENDBR64_REST = 0xfa1e0f };
    unsigned opcode = take_opcode(code);
    if (opcode == JUMP || opcode == HOP) {
        uint64_t distance = take_signed(code, opcode == JUMP ? 4 : 1);
        return code->at + distance;
    }
    if (opcode == THROUGH) {
        struct operands operands = take_operands(code);
        code->stub->failed |= (operands.reg & 7) != THROUGH_JUMP;
        uint64_t target = read_operand(code, operands);
        code->stub->failed |= !target;
        return target;
    }
    if (opcode == ENDBR64)
        code->stub->failed |= take(code, 1) != (ENDBR64_REST & 0xff) || take(code, 2) != ENDBR64_REST >> 8;
    else if ((opcode & ~7U) == MOVE)
        set(code, widen(code, opcode, REX_B), take(code, code->rex & REX_W ? 8 : 4));
    else if (code->rex & REX_W)
        run_wide(code, opcode);
    else
        code->stub->failed |= opcode != NOP || code->rex;
    return 0;
}

uint64_t tl_dispatch_target(uint64_t address, bool is_new) {
    struct tl_dispatch stub;
    stub.is_new = is_new;
    stub.failed = false;
    stub.known = 0;
    struct decoder code = {.stub = &stub, .at = address};
    uint64_t target = 0;
    for (unsigned i = 0; i < TL_MAX_DISPATCH_STEPS && !target && !stub.failed; i++) target = run(&code);
    return stub.failed ? 0 : target;
}
