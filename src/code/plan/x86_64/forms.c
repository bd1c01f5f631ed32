#include "code/plan/x86_64/forms.h"

#include "code/plan/instruction.h"

#include <Zydis/Zydis.h>
#include <string.h>

/* A head is the bytes before the displacement and the immediate. No head begins with another. */
enum { LONGEST_KEPT_HEAD = 7 };

union kept_form {
    struct tl_x86_form form;
    uint64_t word;
};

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

static bool is_movable(const ZydisDecodedInstruction *decoded, struct tl_x86_form form) {
    if (form.has_reference && decoded->address_width != 64) return false;
    switch ((enum tl_flow)form.flow) {
    case TL_FLOW_BRANCH: /* loop, jrcxz and xbegin have no long form */
        return (decoded->opcode & 0xf0) == (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80);
    case TL_FLOW_CALL:
    case TL_FLOW_INDIRECT: /* near, and not through the stack, which stubs move */
        return form.is_direct || (decoded->raw.modrm.reg % 2 == 0 && !uses_stack_pointer(decoded));
    case TL_FLOW_RETURN: return decoded->opcode == 0xc3 || decoded->opcode == 0xc2;
    case TL_FLOW_TRAP: /* signal handlers look at where these are, and the kernel at system calls */
        return false;
    default:
        return decoded->mnemonic != ZYDIS_MNEMONIC_SYSCALL && decoded->mnemonic != ZYDIS_MNEMONIC_INT3 &&
               decoded->mnemonic != ZYDIS_MNEMONIC_INT;
    }
}

static struct tl_x86_form describe(const ZydisDecodedInstruction *decoded) {
    bool has_modrm = decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    struct tl_x86_form form = {
        .size = decoded->length,
        .flow = (uint8_t)flow_of(decoded, decoded->raw.imm[0].is_relative),
        .opcode_at = (uint8_t)((has_modrm ? decoded->raw.modrm.offset : decoded->raw.imm[0].offset) - 1),
        .displacement_at = decoded->raw.disp.offset % 16U,
        .displacement_size = decoded->raw.disp.size / 8U % 16,
        .immediate_at = decoded->raw.imm[0].offset % 16U,
        .immediate_size = decoded->raw.imm[0].size / 8U % 16,
        .is_immediate_signed = decoded->raw.imm[0].is_signed != 0,
        .is_direct = decoded->raw.imm[0].is_relative != 0,
        .has_reference =
            has_modrm && decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == 5 && decoded->raw.disp.size,
        .takes_address = decoded->mnemonic == ZYDIS_MNEMONIC_LEA,
        .is_filler = decoded->mnemonic == ZYDIS_MNEMONIC_NOP || decoded->mnemonic == ZYDIS_MNEMONIC_INT3,
        .is_push = decoded->mnemonic == ZYDIS_MNEMONIC_PUSH,
        .is_pop = decoded->mnemonic == ZYDIS_MNEMONIC_POP || decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE,
        .is_addition = decoded->mnemonic == ZYDIS_MNEMONIC_ADD && !decoded->raw.imm[0].size,
    };
    form.through_register = form.flow == TL_FLOW_INDIRECT && decoded->raw.modrm.mod == 3;
    form.movable = is_movable(decoded, form);
    return form;
}

/* The bit above the bytes tells their number. */
static uint64_t key_of(const uint8_t *code, size_t head_size) {
    uint64_t bytes = 0, end = 1ULL << 8 * head_size;
    memcpy(&bytes, code, sizeof bytes);
    return bytes % end | end;
}

__attribute__((noinline)) static struct tl_x86_form decode(struct tl_map *known, const uint8_t *code,
                                                           size_t size) {
    static _Thread_local ZydisDecoder decoder;
    static _Thread_local bool ready;
    if (!ready) {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        ready = ZYAN_SUCCESS(ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE));
    }
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
        return (struct tl_x86_form){0};
    struct tl_x86_form form = describe(&decoded);
    size_t head_size = form.displacement_size ? form.displacement_at
                       : form.immediate_size  ? form.immediate_at
                                              : form.size;
    /* 3DNow! has its opcode at the end. */
    if (known && head_size <= LONGEST_KEPT_HEAD && decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        tl_map_set(known, key_of(code, head_size), (union kept_form){form}.word);
    return form;
}

struct tl_x86_form tl_form_of(struct tl_map *known, const uint8_t *code, size_t size) {
    if (!known || size < sizeof(uint64_t)) return decode(NULL, code, size);
    for (size_t head_size = 1; head_size <= LONGEST_KEPT_HEAD; head_size++) {
        union kept_form kept = {.word = tl_map_get(known, key_of(code, head_size))};
        if (kept.word) return kept.form.size <= size ? kept.form : (struct tl_x86_form){0};
    }
    return decode(known, code, size);
}
