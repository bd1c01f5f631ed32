#include "code/plan/future_state.h"

#include "core/base/compiler.h"
#include "core/base/map.h"

#include <Zydis/Zydis.h>

enum { MOST_INSTRUCTIONS = 96 };

/* Where copies of the two arguments are: each value is 1 more than the argument's number. */
struct copies {
    uint64_t registers[ZYDIS_REGISTER_MAX_VALUE + 1];
    struct tl_map stack; /* by offset from the stack pointer */
};

static bool is_stack_slot(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RSP &&
           !operand->mem.index;
}

static uint64_t copy_in(const struct copies *copies, const ZydisDecodedOperand *operand) {
    if (operand->size != 64) return 0;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) return copies->registers[operand->reg.value];
    return is_stack_slot(operand) ? tl_map_get(&copies->stack, (uint64_t)operand->mem.disp.value) : 0;
}

static void follow(struct copies *copies, const ZydisDecodedInstruction *decoded,
                   const ZydisDecodedOperand *operands) {
    uint64_t copy = decoded->mnemonic == ZYDIS_MNEMONIC_MOV ? copy_in(copies, &operands[1]) : 0;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count;
         operand++) {
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) continue;
        if (is_stack_slot(operand)) tl_map_set(&copies->stack, (uint64_t)operand->mem.disp.value, copy);
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
        ZydisRegister whole =
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
        copies->registers[whole] = whole ? copy : 0;
        if (whole == ZYDIS_REGISTER_RSP) tl_map_release(&copies->stack);
    }
}

/* The operand through which it reads a byte behind an argument, or NULL. */
static const ZydisDecodedOperand *byte_read(const struct copies *copies,
                                            const ZydisDecodedInstruction *decoded,
                                            const ZydisDecodedOperand *operands) {
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count_visible;
         operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 8 &&
            operand->actions & ZYDIS_OPERAND_ACTION_READ && !operand->mem.index &&
            copies->registers[operand->mem.base])
            return operand;
    return NULL;
}

/* A large stack frame is probed by a loop, or by a call that keeps the registers. */
static bool ends_search(const ZydisDecodedInstruction *decoded, bool follows_size) {
    if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR) return decoded->raw.imm[0].value.s > 0;
    if (decoded->meta.category == ZYDIS_CATEGORY_CALL) return !follows_size;
    return decoded->meta.category == ZYDIS_CATEGORY_UNCOND_BR || decoded->meta.category == ZYDIS_CATEGORY_RET;
}

bool tl_find_future_state(const struct tl_module *module, uint64_t start, uint64_t end, unsigned *argument,
                          uint64_t *offset) {
    enum { MOV_TO_EAX = 0xb8 };
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct copies copies = {.registers = {[ZYDIS_REGISTER_RDI] = 1, [ZYDIS_REGISTER_RSI] = 2}};
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const ZydisDecodedOperand *state = NULL;
    size_t size = 0;
    const uint8_t *code = tl_module_bytes(module, start, &size);
    size = TL_MIN(size, end - start);
    bool follows_size = false;
    for (size_t count = 0, at = 0; code && count < MOST_INSTRUCTIONS; count++, at += decoded.length) {
        if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code + at, size - at, &decoded, operands)) ||
            ends_search(&decoded, follows_size))
            break;
        state = byte_read(&copies, &decoded, operands);
        if (state) break;
        follow(&copies, &decoded, operands);
        follows_size = code[at] == MOV_TO_EAX;
    }
    tl_map_release(&copies.stack);
    if (!state) return false;
    *argument = (unsigned)copies.registers[state->mem.base] - 1;
    *offset = (uint64_t)state->mem.disp.value;
    return true;
}
