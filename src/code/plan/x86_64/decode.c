#include "code/plan/instruction.h"

#include "code/plan/x86_64/forms.h"
#include "code/symbols/plt.h"
#include "core/base/compiler.h"
#include "core/ring/slot.h"

#include <emmintrin.h>
#include <string.h>

/* A field of one or two bytes is read only if it is a distance, which is signed. */
static uint64_t read_field(const uint8_t *bytes, size_t size, bool is_signed) {
    int16_t half = 0;
    int32_t word = 0;
    uint64_t whole = 0;
    switch (size) {
    case 1: return (uint64_t)(int8_t)*bytes;
    case sizeof half: memcpy(&half, bytes, sizeof half); return (uint64_t)half;
    case sizeof word: memcpy(&word, bytes, sizeof word); return is_signed ? (uint64_t)word : (uint32_t)word;
    default: memcpy(&whole, bytes, sizeof whole); return whole;
    }
}

static void read_operands(struct tl_x86_form form, struct tl_instruction *instruction) {
    const uint8_t *immediate = instruction->bytes + form.immediate_at;
    const uint8_t *displacement = instruction->bytes + form.displacement_at;
    if (form.is_direct)
        instruction->target = tl_end_of(instruction) + read_field(immediate, form.immediate_size, true);
    else if (form.immediate_size >= sizeof(uint32_t))
        instruction->constant = read_field(immediate, form.immediate_size, form.is_immediate_signed);
    else if (form.displacement_size >= sizeof(uint32_t) && !form.has_reference)
        instruction->constant = read_field(displacement, form.displacement_size, true);
    if (!form.has_reference) return;
    instruction->reference = tl_end_of(instruction) + read_field(displacement, form.displacement_size, true);
    instruction->reference_at = form.displacement_at;
}

bool tl_decode_among(struct tl_map *forms, const struct tl_module *module, uint64_t address, uint64_t end,
                     struct tl_instruction *instruction) {
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(module, address, &available);
    if (!bytes || address >= end) return false;
    struct tl_x86_form form = tl_form_of(forms, bytes, available);
    if (!form.size || form.size > end - address) return false;
    *instruction = (struct tl_instruction){
        .address = address,
        .bytes = bytes,
        .size = form.size,
        .flow = form.flow,
        .opcode_at = form.opcode_at,
        .is_direct = form.is_direct,
        .has_reference = form.has_reference,
        .movable = form.movable,
        .takes_address = form.takes_address,
        .is_filler = form.is_filler,
        .looks_like_data = !bytes[0] && !bytes[1],
        .is_push = form.is_push,
        .is_pop = form.is_pop,
        .through_register = form.through_register,
        .is_addition = form.is_addition,
    };
    read_operands(form, instruction);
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
