#include "plan/instruction.h"

#include "base/compiler.h"
#include "ring/event.h"

#include <Zydis/Zydis.h>
#include <string.h>

static enum tl_flow flow_of(const ZydisDecodedInstruction *decoded, bool direct) {
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL: return TL_FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP: return direct ? TL_FLOW_JUMP : TL_FLOW_INDIRECT;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRETQ: return TL_FLOW_RETURN;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT: return TL_FLOW_TRAP;
    default: return direct ? TL_FLOW_BRANCH : TL_FLOW_NEXT;
    }
}

static bool uses_stack_pointer(const ZydisDecodedInstruction *decoded) {
    enum { RSP = 4 };
    if (decoded->raw.modrm.rm != RSP || decoded->raw.rex.B) return false;
    return decoded->raw.modrm.mod == 3 || decoded->raw.sib.base == RSP;
}

static bool is_movable(const ZydisDecodedInstruction *decoded, const struct tl_instruction *instruction) {
    if (instruction->has_reference && decoded->address_width != 64) return false;
    switch (instruction->flow) {
    case TL_FLOW_BRANCH: /* loop, jrcxz and xbegin have no long form */
        return (decoded->opcode & 0xf0) == (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80);
    case TL_FLOW_CALL:
    case TL_FLOW_INDIRECT: /* near, and not through the stack, which stubs move */
        return instruction->is_direct || (decoded->raw.modrm.reg % 2 == 0 && !uses_stack_pointer(decoded));
    case TL_FLOW_RETURN: return decoded->opcode == 0xc3 || decoded->opcode == 0xc2;
    case TL_FLOW_TRAP: /* signal handlers look at where these are, and the kernel at system calls */
        return false;
    default:
        return decoded->mnemonic != ZYDIS_MNEMONIC_SYSCALL && decoded->mnemonic != ZYDIS_MNEMONIC_INT3 &&
               decoded->mnemonic != ZYDIS_MNEMONIC_INT;
    }
}

static void read_operands(const ZydisDecodedInstruction *decoded, struct tl_instruction *instruction) {
    bool has_modrm = decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    instruction->opcode_at =
        (uint8_t)((has_modrm ? decoded->raw.modrm.offset : decoded->raw.imm[0].offset) - 1);
    if (decoded->raw.imm[0].is_relative) {
        instruction->is_direct = true;
        instruction->target = tl_end_of(instruction) + (uint64_t)decoded->raw.imm[0].value.s;
    } else if (decoded->raw.imm[0].size >= 32) {
        instruction->constant = decoded->raw.imm[0].value.u;
    } else if (decoded->raw.disp.size >= 32) {
        instruction->constant = (uint64_t)decoded->raw.disp.value;
    }
    if (has_modrm && decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == 5 && decoded->raw.disp.size) {
        instruction->has_reference = true;
        instruction->reference = tl_end_of(instruction) + (uint64_t)decoded->raw.disp.value;
        instruction->reference_at = decoded->raw.disp.offset;
        if (decoded->raw.imm[0].size < 32) instruction->constant = 0;
    }
}

bool tl_decode(const struct tl_module *module, uint64_t address, uint64_t end,
               struct tl_instruction *instruction) {
    static _Thread_local ZydisDecoder decoder;
    static _Thread_local bool ready;
    if (!ready) {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        ready = ZYAN_SUCCESS(ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE));
    }
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(module, address, &available);
    ZydisDecodedInstruction decoded;
    if (!bytes || address >= end ||
        ZYAN_FAILED(
            ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, TL_MIN(available, end - address), &decoded)))
        return false;
    *instruction = (struct tl_instruction){
        .address = address,
        .bytes = bytes,
        .size = decoded.length,
        .takes_address = decoded.mnemonic == ZYDIS_MNEMONIC_LEA,
        .is_filler = decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
        .looks_like_data = !bytes[0] && !bytes[1],
        .is_push = decoded.mnemonic == ZYDIS_MNEMONIC_PUSH,
        .is_pop = decoded.mnemonic == ZYDIS_MNEMONIC_POP || decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE,
        .is_addition = decoded.mnemonic == ZYDIS_MNEMONIC_ADD && !decoded.raw.imm[0].size,
    };
    read_operands(&decoded, instruction);
    instruction->flow = (uint8_t)flow_of(&decoded, instruction->is_direct);
    instruction->through_register = instruction->flow == TL_FLOW_INDIRECT && decoded.raw.modrm.mod == 3;
    instruction->movable = is_movable(&decoded, instruction);
    return true;
}

uint64_t tl_plt_slot(const struct tl_module *module, uint64_t address) {
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    struct tl_instruction jump;
    if (!tl_decode(module, address, UINT64_MAX, &jump)) return 0;
    if (jump.size == sizeof endbr64 && memcmp(jump.bytes, endbr64, sizeof endbr64) == 0 &&
        !tl_decode(module, tl_end_of(&jump), UINT64_MAX, &jump))
        return 0;
    return jump.flow == TL_FLOW_INDIRECT ? jump.reference : 0;
}

enum tl_call_part tl_call_part(const uint8_t *code, size_t size, uint32_t *value) {
    enum { RAX = 0, RDI = 7, MOVE_32 = 0xb8, REGISTER_OPERAND = 0xc0 };
    bool is_wide = size >= 3 + sizeof *value && code[0] == 0x48 && code[1] == 0xc7;
    if (size <= sizeof *value) return TL_NO_CALL_PART;
    int target = is_wide ? code[2] - REGISTER_OPERAND : code[0] - MOVE_32;
    memcpy(value, code + (is_wide ? 3 : 1), sizeof *value);
    if (target == RAX) return TL_CALL_NUMBER;
    return target == RDI ? TL_CALL_OPTION : TL_NO_CALL_PART;
}

bool tl_guards_branches(const struct tl_module *module) {
    (void)module;
    return false;
}

/* Found by their code, as they have no names in stripped files and may be linked into any module. Each ends
 * in a jump of two bytes. */
static const struct landing {
    const char *code;
    uint32_t event;
} landings[] = {
    {"\x48\x89\xcc\x59\xff\xe1", TL_EVENT_CATCH},         /* libgcc: mov %rcx,%rsp; pop %rcx; jmp *%rcx */
    {"\x48\x8b\x67\x38\x5f\x59\xff\xe1", TL_EVENT_CATCH}, /* LLVM's libunwind */
    {"\x4c\x89\xc4\x4c\x89\xcd\xff\xe2", TL_EVENT_JUMP},  /* glibc: mov %r8,%rsp; mov %r9,%rbp; jmp *%rdx */
    {"\x4c\x89\xc4\x4c\x89\xcd\x90\xff\xe2", TL_EVENT_JUMP},
};

void tl_each_landing(const struct tl_module *module,
                     void (*visit)(void *context, uint64_t jump, uint32_t event), void *context) {
    TL_EACH (segment, &module->segments) {
        const uint8_t *end = segment->bytes + segment->size;
        for (size_t i = 0; segment->executable && i < TL_COUNT(landings); i++) {
            size_t size = strlen(landings[i].code);
            for (const uint8_t *at = segment->bytes;
                 (at = memmem(at, (size_t)(end - at), landings[i].code, size));) {
                at += size;
                visit(context, segment->address + (uint64_t)(at - segment->bytes) - 2, landings[i].event);
            }
        }
    }
}
