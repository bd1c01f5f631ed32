#include "code/arguments/effects.h"

#include "code/arguments/convention.h"
#include "core/base/compiler.h"

#include <Zydis/Zydis.h>

static const struct tl_spot nowhere = {.register_ = TL_NO_REGISTER};

static uint8_t number_of(ZydisRegister name) {
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return dwarf_numbers[whole - ZYDIS_REGISTER_RAX];
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return (uint8_t)(TL_FIRST_VECTOR + whole - ZYDIS_REGISTER_ZMM0);
    return TL_NO_REGISTER;
}

static struct tl_spot spot_of(const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return (struct tl_spot){number_of(operand->reg.value),
                                .offset = operand->reg.value >= ZYDIS_REGISTER_AH &&
                                          operand->reg.value <= ZYDIS_REGISTER_BH};
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY) return nowhere;
    bool is_plain = !operand->mem.index && operand->mem.segment != ZYDIS_REGISTER_FS &&
                    operand->mem.segment != ZYDIS_REGISTER_GS;
    return (struct tl_spot){is_plain ? number_of(operand->mem.base) : TL_NO_REGISTER, true,
                            operand->mem.disp.value};
}

/* Such as xor eax, eax, whose result does not depend on the register. */
static bool clears(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands) {
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_SBB:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_PCMPEQD:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD: break;
    default: return false;
    }
    const ZydisDecodedOperand *last = &operands[decoded->operand_count_visible - 1];
    return last->type == ZYDIS_OPERAND_TYPE_REGISTER && last[-1].type == last->type &&
           last[-1].reg.value == last->reg.value;
}

static void note_read(struct tl_effects *effects, ZydisRegister name, unsigned bits) {
    *(bits <= 32   ? &effects->reads_low
      : bits == 64 ? &effects->reads_whole
                   : &effects->may_read) |= tl_register_bit(number_of(name));
}

static void note_registers(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                           struct tl_effects *effects) {
    for (const ZydisDecodedOperand *operand = operands; operand < operands + decoded->operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            unsigned bits = decoded->mnemonic == ZYDIS_MNEMONIC_LEA ? operands->size : 64;
            if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
                effects->memory =
                    (struct tl_spot){number_of(operand->mem.base), true, operand->mem.disp.value};
            note_read(effects, operand->mem.base, bits);
            note_read(effects, operand->mem.index, bits);
        }
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
        if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE) &&
            !clears(decoded, operands))
            note_read(effects, operand->reg.value,
                      decoded->mnemonic == ZYDIS_MNEMONIC_PUSH ? UINT8_MAX : operand->size);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effects->writes |= tl_register_bit(number_of(operand->reg.value));
    }
    /* The kernel's arguments are not operands. */
    if (decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL) effects->may_read = UINT64_MAX;
}

static bool is_copy(const ZydisDecodedInstruction *decoded) {
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVLPS:
    case ZYDIS_MNEMONIC_MOVLPD:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_VMOVSS:
    case ZYDIS_MNEMONIC_VMOVSD:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVAPD:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVUPD:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVDQU: return decoded->operand_count_visible == 2;
    default: return false;
    }
}

static void add_address(struct tl_effects *effects, struct tl_spot to, int64_t offset) {
    tl_add_move(effects, to, (struct tl_spot){to.register_, true, offset}, TL_WORD, TL_MOVE_ADDRESS);
}

/* With an immediate, on a register, where the result is an address or a part of what was there. */
static void note_arithmetic(ZydisMnemonic mnemonic, struct tl_spot to, unsigned size, int64_t number,
                            struct tl_effects *effects) {
    if (size == TL_WORD && (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB))
        add_address(effects, to, mnemonic == ZYDIS_MNEMONIC_ADD ? number : -number);
    else if (mnemonic == ZYDIS_MNEMONIC_AND && to.register_ == tl_convention.stack_pointer)
        effects->aligns_stack = true;
    else if (mnemonic == ZYDIS_MNEMONIC_AND && number == 1)
        tl_add_move(effects, to, to, 1, TL_MOVE_LOW_BIT);
    else if (mnemonic == ZYDIS_MNEMONIC_SHR && number > 0 && number % 8 == 0 && number / 8 < size)
        tl_add_move(effects, to, (struct tl_spot){to.register_, .offset = to.offset + number / 8},
                    size - (unsigned)number / 8, TL_MOVE_COPY);
}

static void note_moves(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                       struct tl_effects *effects) {
    if (!decoded->operand_count_visible) return;
    struct tl_spot to = spot_of(operands),
                   from = decoded->operand_count_visible > 1 ? spot_of(&operands[1]) : nowhere;
    struct tl_spot stack = {.register_ = tl_convention.stack_pointer};
    unsigned size = TL_MIN(operands->size / 8U, 64U);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_PUSH) {
        /* In a prologue, it saves a register or makes room, and some variable may come to live there. */
        add_address(effects, stack, -TL_WORD);
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA && size == TL_WORD) {
        tl_add_move(effects, to, from, size, TL_MOVE_ADDRESS);
    } else if (is_copy(decoded)) {
        tl_add_move(effects, to, from,
                    operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? size
                                                                     : TL_MIN(size, operands[1].size / 8U),
                    TL_MOVE_COPY);
    } else if (!to.is_memory && decoded->operand_count_visible == 2 &&
               operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        note_arithmetic(decoded->mnemonic, to, size, operands[1].imm.value.s, effects);
    } else if (to.is_memory && operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        tl_add_move(effects, to, nowhere, size, TL_MOVE_COPY);
    }
}

bool tl_effects_of(const struct tl_instruction *instruction, struct tl_effects *effects) {
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    *effects = (struct tl_effects){0};
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->size, &decoded, operands)))
        return false;
    if (instruction->is_filler) return true;
    note_registers(&decoded, operands, effects);
    if (instruction->flow == TL_FLOW_NEXT)
        note_moves(&decoded, operands, effects);
    else
        effects->writes &= ~tl_register_bit(tl_convention.stack_pointer);
    return true;
}
