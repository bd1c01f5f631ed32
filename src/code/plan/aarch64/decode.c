#include "code/plan/instruction.h"

#include "code/plan/aarch64/encoding.h"
#include "core/base/compiler.h"
#include "core/base/cursor.h"
#include "core/ring/slot.h"

enum { LOOK_BACK = 32 };

/* 0, which is no instruction, where the file has none. */
static uint32_t word_at(const struct tl_module *module, uint64_t address) {
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(module, address, &available);
    return available >= A64_SIZE ? a64_word(bytes) : 0;
}

static uint64_t extend(uint64_t value, unsigned width) {
    uint64_t sign = 1ULL << (width - 1);
    return (value ^ sign) - sign;
}

static uint64_t distance_of(uint32_t word, unsigned low, unsigned width) {
    return extend(a64_field(word, low, width), width) * A64_SIZE;
}

static uint64_t adr_distance(uint32_t word) {
    return extend(a64_field(word, 5, 19) << 2 | a64_field(word, 29, 2), 21);
}

static uint64_t page_of(uint32_t adrp, uint64_t address) {
    return (address / A64_PAGE + adr_distance(adrp)) * A64_PAGE;
}

static bool is_jump(uint32_t word) {
    return (word & 0xfc000000) == A64_B;
}

static bool is_through_register(uint32_t word) {
    return (word & 0xfe000000) == 0xd6000000;
}

static bool is_bti(uint32_t word) {
    return (word & 0xffffff3f) == 0xd503241f;
}

static bool is_add(uint32_t word) {
    return (word & 0xffc00000) == A64_ADD;
}

static bool is_load(uint32_t word) {
    return (word & 0xffc00000) == A64_LDR;
}

static uint32_t load_offset(uint32_t load) {
    return a64_field(load, 10, 12) * (uint32_t)sizeof(uint64_t);
}

/* Besides unused encodings, those that mix their own address into a signature, and so cannot move. */
static bool is_unknown(uint32_t word) {
    enum { PACM = 0xd50324ff };
    unsigned group = a64_field(word, 25, 4);
    return group == 1 || group == 3 || (group == 0 && !a64_field(word, 31, 1)) || word == PACM ||
           (word & 0xfffffbff) == 0xdac1a3fe /* paciasppc */;
}

/* For errata of the Cortex-A53, linkers move a load, store or multiplication away, and branch there and back.
 */
static bool is_detour(const struct tl_module *module, uint64_t from, uint64_t to) {
    uint32_t moved = word_at(module, to), back = word_at(module, to + A64_SIZE);
    bool is_plain = (moved & 0x0a000000) == 0x08000000 || (moved & 0x1f000000) == 0x1b000000;
    return is_plain && is_jump(back) && to + distance_of(back, 0, 26) == from;
}

static enum tl_flow register_flow(uint32_t word) {
    switch (a64_field(word, 21, 3)) {
    case 0: return TL_FLOW_INDIRECT;
    case 1: return TL_FLOW_CALL;
    case 2: return TL_FLOW_RETURN;
    default: return TL_FLOW_TRAP;
    }
}

/* Signal handlers look at where these are, and the kernel at system calls. */
static void read_exception(uint32_t word, struct tl_instruction *instruction) {
    enum { RESUMED_BREAK = 0xf000 };
    unsigned number = a64_field(word, 5, 16);
    bool is_system_call = !a64_field(word, 21, 3);
    instruction->movable = false;
    if (!is_system_call && number && number != RESUMED_BREAK) instruction->flow = TL_FLOW_TRAP;
}

static void read_flow(const struct tl_module *module, uint32_t word, struct tl_instruction *instruction) {
    uint64_t address = instruction->address;
    if (is_jump(word) && is_detour(module, address, address + distance_of(word, 0, 26))) {
        instruction->movable = false;
    } else if (is_jump(word & ~(A64_BL ^ A64_B))) {
        instruction->flow = is_jump(word) ? TL_FLOW_JUMP : TL_FLOW_CALL;
        instruction->is_direct = true;
        instruction->target = address + distance_of(word, 0, 26);
    } else if (a64_branch_width(word)) {
        bool is_always = (word & 0xff00000e) == 0x5400000e;
        instruction->flow = is_always ? TL_FLOW_JUMP : TL_FLOW_BRANCH;
        instruction->is_direct = true;
        instruction->target = address + distance_of(word, 5, a64_branch_width(word));
    } else if (is_through_register(word)) {
        instruction->flow = (uint8_t)register_flow(word);
        instruction->through_register = instruction->flow == TL_FLOW_INDIRECT;
        if (instruction->flow == TL_FLOW_CALL)
            instruction->movable = (word & 0xfffffc1f) == A64_BLR && a64_source(word) != A64_LR;
    } else if ((word & 0xff000000) == 0xd4000000) {
        read_exception(word, instruction);
    }
}

/* An address is made in two steps, which compilers may set apart. This guesses, and only marks depend on it.
 */
static bool find_page(const struct tl_module *module, uint64_t address, unsigned number, uint64_t *page) {
    for (uint64_t at = address - A64_SIZE; address - at <= LOOK_BACK * A64_SIZE; at -= A64_SIZE) {
        uint32_t word = word_at(module, at);
        *page = page_of(word, at);
        if (a64_is_adrp(word) && a64_destination(word) == number) return true;
        if (!word || ((is_add(word) || is_load(word)) && a64_destination(word) == number)) break;
    }
    return false;
}

/* The slot of the GOT that the instruction loads, or 0. Without a PLT, a call to a library begins so. */
static uint64_t loaded_slot(const struct tl_module *module, uint32_t word, uint64_t address) {
    uint64_t page = 0;
    if (!is_load(word) || a64_source(word) == A64_SP || !find_page(module, address, a64_source(word), &page))
        return 0;
    const struct tl_section *table = tl_module_section(module, ".got");
    uint64_t slot = page + load_offset(word);
    return table && slot - table->address < table->size ? slot : 0;
}

static void read_reference(const struct tl_module *module, uint32_t word,
                           struct tl_instruction *instruction) {
    uint64_t address = instruction->address, page = 0, slot = loaded_slot(module, word, address);
    if (a64_is_adrp(word)) instruction->constant = page_of(word, address);
    if (slot)
        instruction->reference = slot;
    else if (a64_is_literal_load(word))
        instruction->reference = address + distance_of(word, 5, 19);
    else if (a64_is_adr(word))
        instruction->reference = address + adr_distance(word);
    else if (is_add(word) && a64_source(word) != A64_SP &&
             find_page(module, address, a64_source(word), &page))
        instruction->reference = page + a64_field(word, 10, 12);
    else
        return;
    instruction->has_reference = true;
    instruction->takes_address = !slot && !a64_is_literal_load(word);
}

static bool raises_stack_pointer(uint32_t word) {
    bool is_load_and_step = (word & 0x3be00000) == 0x28c00000 || (word & 0x3bf00c00) == 0x38400400;
    return a64_source(word) == A64_SP &&
           (is_load_and_step || ((word & 0xff800000) == A64_ADD && a64_destination(word) == A64_SP));
}

static bool follows_epilogue(const struct tl_module *module, uint64_t address) {
    for (uint64_t at = address - A64_SIZE; address - at <= LOOK_BACK * A64_SIZE; at -= A64_SIZE) {
        uint32_t word = word_at(module, at);
        if (raises_stack_pointer(word)) return true;
        if (is_jump(word & ~(A64_BL ^ A64_B)) || a64_branch_width(word) || is_through_register(word)) break;
    }
    return false;
}

static bool is_sum_for_jump(uint32_t word, uint32_t next) {
    return (word & 0xff000000) == 0x8b000000 && next == (A64_BR | a64_destination(word) << 5);
}

bool tl_decode_among(struct tl_map *forms, const struct tl_module *module, uint64_t address, uint64_t end,
                     struct tl_instruction *instruction) {
    (void)forms;
    size_t available = 0;
    const uint8_t *bytes = tl_module_bytes(module, address, &available);
    if (address % A64_SIZE || address >= end || TL_MIN(available, end - address) < A64_SIZE) return false;
    uint32_t word = a64_word(bytes);
    uint32_t next = available >= 2 * (size_t)A64_SIZE ? a64_word(bytes + A64_SIZE) : 0;
    bool is_udf = word <= UINT16_MAX;
    if (!is_udf && is_unknown(word)) return false;
    bool is_exclusive = (word & 0x3f800000) == 0x08000000 && (word & 0x80200000) != 0x00200000; /* not casp */
    *instruction = (struct tl_instruction){
        .address = address,
        .bytes = bytes,
        .size = A64_SIZE,
        .flow = is_udf ? TL_FLOW_TRAP : TL_FLOW_NEXT,
        .is_filler = word == A64_NOP || !word,
        .is_addition = is_sum_for_jump(word, next),
        .is_landing_pad = is_bti(word) || a64_signs_return(word),
        .loads_exclusive = is_exclusive && a64_field(word, 22, 1),
        .stores_exclusive = is_exclusive && !a64_field(word, 22, 1),
    };
    /* The patch point of a landing pad takes the place of the next instruction. */
    instruction->movable = !is_udf && !(instruction->is_landing_pad && is_bti(next));
    read_flow(module, word, instruction);
    read_reference(module, word, instruction);
    instruction->follows_epilogue = instruction->through_register && follows_epilogue(module, address);
    return true;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; then a jump to x17. */
uint64_t tl_plt_slot(const struct tl_module *module, uint64_t address) {
    if (is_bti(word_at(module, address))) address += A64_SIZE;
    uint32_t page = word_at(module, address), load = word_at(module, address + A64_SIZE);
    uint32_t offset = load_offset(load);
    bool is_entry =
        a64_is_adrp(page) && a64_destination(page) == A64_IP0 && is_load(load) &&
        a64_source(load) == A64_IP0 && a64_destination(load) == A64_IP0 + 1 &&
        word_at(module, address + 2ULL * A64_SIZE) == (A64_ADD | offset << 10 | A64_IP0 << 5 | A64_IP0);
    return is_entry ? page_of(page, address) + offset : 0;
}

bool tl_guards_branches(const struct tl_module *module) {
    enum { NOTE_HEADER = 16 };
    const struct tl_section *note = tl_module_section(module, ".note.gnu.property");
    size_t available = 0;
    const uint8_t *bytes = note ? tl_module_bytes(module, note->address, &available) : NULL;
    if (!bytes) return false;
    struct tl_cursor properties = tl_cursor_over(bytes, TL_MIN(available, note->size));
    for (tl_take(&properties, NOTE_HEADER); properties.left;) {
        uint32_t type = tl_take_u32(&properties);
        uint64_t size = tl_take_u32(&properties);
        if (type == GNU_PROPERTY_AARCH64_FEATURE_1_AND)
            return tl_take_u32(&properties) & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
        tl_take(&properties, TL_ROUND_UP(size, sizeof(uint64_t)));
    }
    return false;
}

/* Found by their code, as they have no names in stripped files and may be linked into any module. Each is
 * written backwards from its jump. */
static const struct landing {
    uint32_t code[3];
    uint32_t event;
} landings[] = {
    {{A64_RET, 0x8b2463ff}, TL_SLOT_CATCH},             /* libgcc: add sp, sp, x4; ret */
    {{A64_RET, 0xd50323bf, 0x8b2463ff}, TL_SLOT_CATCH}, /* with autiasp between */
    {{0xd61f00c0, 0x8b2563ff}, TL_SLOT_CATCH},          /* since gcc 14: add sp, sp, x5; br x6 */
    {{A64_RET, 0x9100021f, 0xa9400400}, TL_SLOT_CATCH}, /* LLVM: ldp x0, x1, [x0]; mov sp, x16; ret */
    {{A64_RET, 0xa9400400, 0x9100003f}, TL_SLOT_CATCH}, /* before that: mov sp, x1; ldp x0, x1, [x0]; ret */
    {{0xd61f03c0, 0x9a801020}, TL_SLOT_JUMP},           /* glibc: csel x0, x1, x0, ne; br x30 */
    {{0xd61f03c0, 0x9a9f1420}, TL_SLOT_JUMP},           /* or csinc x0, x1, xzr, ne */
    {{0xd61f0200, 0xa94b8400}, TL_SLOT_RESUME},         /* setcontext: ldp x0, x1, [x0, 184]; br x16 */
};

static bool ends_at(const struct landing *landing, const struct tl_module *module, uint64_t jump) {
    for (size_t i = 1; i < TL_COUNT(landing->code) && landing->code[i]; i++)
        if (word_at(module, jump - i * A64_SIZE) != landing->code[i]) return false;
    return true;
}

void tl_each_landing(const struct tl_module *module,
                     void (*visit)(void *context, uint64_t jump, uint32_t event), void *context) {
    TL_EACH (segment, &module->segments) {
        for (uint64_t at = 0; segment->executable && at + A64_SIZE <= segment->size; at += A64_SIZE) {
            uint32_t word = a64_word(segment->bytes + at);
            for (size_t i = 0; is_through_register(word) && i < TL_COUNT(landings); i++)
                if (word == landings[i].code[0] && ends_at(&landings[i], module, segment->address + at))
                    visit(context, segment->address + at, landings[i].event);
        }
    }
}

enum tl_call_part tl_call_part(const uint8_t *code, size_t size, uint32_t *value) {
    enum { MOVZ_MASK = 0x7fe00000, MOVZ = 0x52800000, NUMBER_REGISTER = 8 };
    uint32_t word = 0;
    if (size >= sizeof word) memcpy(&word, code, sizeof word);
    if ((word & MOVZ_MASK) != MOVZ) return TL_NO_CALL_PART;
    *value = word >> 5 & UINT16_MAX;
    if (word % 32 == NUMBER_REGISTER) return TL_CALL_NUMBER;
    return word % 32 ? TL_NO_CALL_PART : TL_CALL_OPTION;
}

const uint8_t *tl_find_system_call(const uint8_t *code, size_t size) {
    return memmem(code, size, TL_SYSTEM_CALL_CODE, sizeof TL_SYSTEM_CALL_CODE - 1);
}

bool tl_may_call(const uint8_t *code, size_t size, uint64_t address, uint64_t target) {
    return size >= A64_SIZE && a64_word(code) == (A64_BL | a64_field((uint32_t)(target - address), 2, 26));
}

/* Its upper half goes in last, by a movk. */
const uint8_t *tl_find_constant(const uint8_t *code, size_t size, uint32_t value) {
    enum { MOVK_UPPER = 0x72a00000, ALL_BUT_SIZE_AND_REGISTER = 0x7fffffe0 };
    for (size_t at = -(uintptr_t)code % A64_SIZE; at + A64_SIZE <= size; at += A64_SIZE)
        if ((a64_word(code + at) & ALL_BUT_SIZE_AND_REGISTER) == (MOVK_UPPER | value >> 16 << 5))
            return code + at;
    return NULL;
}
