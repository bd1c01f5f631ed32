#include "code/plan/instruction.h"

#include "code/symbols/plt.h"
#include "core/base/compiler.h"
#include "core/ring/slot.h"

#include <Zydis/Zydis.h>
#include <emmintrin.h>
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
    return tl_x86_plt_entry_at(module, address).slot;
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

/* Every module of every recording is searched, and memmem takes a byte at a time for so short a needle. */
const uint8_t *tl_find_system_call(const uint8_t *code, size_t size) {
    const __m128i first = _mm_set1_epi8(TL_SYSTEM_CALL_CODE[0]),
                  second = _mm_set1_epi8(TL_SYSTEM_CALL_CODE[1]);
    for (; size > sizeof first; code += sizeof first, size -= sizeof first) {
        unsigned found = (unsigned)_mm_movemask_epi8(
            _mm_and_si128(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)code), first),
                          _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(code + 1)), second)));
        if (found) return code + __builtin_ctz(found);
    }
    return memmem(code, size, TL_SYSTEM_CALL_CODE, sizeof TL_SYSTEM_CALL_CODE - 1);
}

bool tl_may_call(const uint8_t *code, size_t size, uint64_t address, uint64_t target) {
    enum { CALL = 0xe8 };
    int32_t distance = 0;
    if (size < TL_JUMP_SIZE || code[0] != CALL) return false;
    memcpy(&distance, code + 1, sizeof distance);
    return address + TL_JUMP_SIZE + (uint64_t)distance == target;
}

bool tl_guards_branches(const struct tl_module *module) {
    (void)module;
    return false;
}

#define CODE(bytes) bytes, sizeof(bytes) - 1

/* Found by their code, as they have no names in stripped files and may be linked into any module. */
static const struct landing {
    const char *lead;
    size_t lead_size;
    const char *endings[2]; /* each ends in a `ret`, or in a jump of two bytes */
    uint32_t event;
} landings[] = {
    /* libgcc: mov %rcx,%rsp; pop %rcx; jmp *%rcx */
    {CODE("\x48\x89\xcc\x59"), {"\xff\xe1"}, TL_SLOT_CATCH},
    /* One built without shadow stacks in mind: mov 0(%rbp),%rbp; mov %rcx,%rsp; ret */
    {CODE("\x48\x8b\x6d\x00\x48\x89\xcc"), {"\xc3"}, TL_SLOT_CATCH},
    /* LLVM's libunwind: mov 56(%rdi),%rsp; pop %rdi; and then pop %rcx; jmp *%rcx, or before version 14, ret
     */
    {CODE("\x48\x8b\x67\x38\x5f"), {"\x59\xff\xe1", "\xc3"}, TL_SLOT_CATCH},
    /* The libunwind project's: push %rcx; mov 0x98(%rdi),%rcx; mov 0x68(%rdi),%rdi; ret */
    {CODE("\x51\x48\x8b\x8f\x98\x00\x00\x00\x48\x8b\x7f\x68"), {"\xc3"}, TL_SLOT_CATCH},
    /* glibc: mov %r8,%rsp; mov %r9,%rbp; perhaps a static probe; jmp *%rdx */
    {CODE("\x4c\x89\xc4\x4c\x89\xcd"), {"\xff\xe2", "\x90\xff\xe2"}, TL_SLOT_JUMP},
};

/* The last instruction of the landing whose lead ends at `rest`; NULL if it ends in another way. */
static const uint8_t *last_instruction(const struct landing *landing, const uint8_t *rest,
                                       const uint8_t *end) {
    for (size_t i = 0; i < TL_COUNT(landing->endings) && landing->endings[i]; i++) {
        size_t size = strlen(landing->endings[i]);
        if (size <= (size_t)(end - rest) && !memcmp(rest, landing->endings[i], size))
            return rest + size - TL_MIN(size, 2);
    }
    return NULL;
}

void tl_each_landing(const struct tl_module *module,
                     void (*visit)(void *context, uint64_t jump, uint32_t event), void *context) {
    TL_EACH (segment, &module->segments) {
        const uint8_t *end = segment->bytes + segment->size;
        for (const struct landing *landing = landings;
             segment->executable && landing < landings + TL_COUNT(landings); landing++) {
            for (const uint8_t *at = segment->bytes;
                 (at = memmem(at, (size_t)(end - at), landing->lead, landing->lead_size));) {
                at += landing->lead_size;
                const uint8_t *jump = last_instruction(landing, at, end);
                if (jump)
                    visit(context, segment->address + (uint64_t)(jump - segment->bytes), landing->event);
            }
        }
    }
}

const uint8_t *tl_find_constant(const uint8_t *code, size_t size, uint32_t value) {
    return memmem(code, size, &value, sizeof value);
}
