#include "code/symbols/plt.h"

#include "code/symbols/private.h"
#include "core/base/text.h"

enum { WORD = 8, X86_ENTRY = 16, X86_SHORT_ENTRY = 8, ARM_HEADER = 32 };

const struct tl_section *tl_plt_section_at(const struct tl_module *module, uint64_t address) {
    TL_EACH (section, &module->sections)
        if (address - section->address < section->size && tl_section_is_plt(section)) return section;
    return NULL;
}

enum operation { PREFIX, JUMP_THROUGH, SET_NUMBER, PUSH_NUMBER, PUSH_REGISTER, PUSH_MODULE };

/* All that x86-64 tables are made of, up to the direct jump or the padding that ends an entry. */
static const struct shape {
    const char *opcode;
    uint8_t size;
    enum operation operation;
} shapes[] = {
    {"\xf3\x0f\x1e\xfa", 4, PREFIX}, /* endbr64 */
    {"\xf2", 1, PREFIX},             /* bnd */
    {"\xff\x25", 6, JUMP_THROUGH},   /* jmp *SLOT(%rip) */
    {"\x41\xbb", 6, SET_NUMBER},     /* mov $NUMBER, %r11d */
    {"\x68", 5, PUSH_NUMBER},        /* push $NUMBER */
    {"\x41\x53", 2, PUSH_REGISTER},  /* push %r11 */
    {"\xff\x35", 6, PUSH_MODULE},    /* push SLOT(%rip) */
};

static const struct shape *shape_at(struct tl_cursor code) {
    for (const struct shape *shape = shapes; shape < shapes + TL_COUNT(shapes); shape++)
        if (code.left >= shape->size && !memcmp(code.at, shape->opcode, strlen(shape->opcode))) return shape;
    return NULL;
}

struct x86_code {
    struct tl_x86_plt_entry entry;
    unsigned operations; /* a bit for each that it has */
    uint32_t pushed;     /* before the address that was asked about */
};

static struct x86_code read_x86(const struct tl_module *module, uint64_t start, uint64_t address) {
    struct x86_code read = {0};
    struct tl_cursor code = tl_module_cursor(module, start);
    const struct shape *shape;
    for (uint64_t end = start; end - start < X86_ENTRY && (shape = shape_at(code));) {
        const uint8_t *bytes = tl_take(&code, shape->size);
        end += shape->size;
        if (shape->operation == JUMP_THROUGH && !(read.operations & ~(1U << PREFIX | 1U << SET_NUMBER))) {
            int32_t distance;
            memcpy(&distance, bytes + shape->size - sizeof distance, sizeof distance);
            read.entry =
                (struct tl_x86_plt_entry){end + (uint64_t)distance, read.operations & 1U << SET_NUMBER};
        }
        if (shape->operation >= PUSH_NUMBER && end <= address) read.pushed += WORD;
        read.operations |= 1U << shape->operation;
    }
    return read;
}

struct tl_x86_plt_entry tl_x86_plt_entry_at(const struct tl_module *module, uint64_t start) {
    return read_x86(module, start, start).entry;
}

bool tl_looks_like_x86_plt(const struct tl_module *module, uint64_t start, uint64_t end) {
    struct x86_code code = read_x86(module, start, start);
    /* A function that only jumps through a slot has no padding within its unwind entry. */
    return code.operations & 1U << PUSH_MODULE ? !(code.operations & 1U << PUSH_NUMBER) && !code.entry.slot
                                               : code.entry.slot && !((end - start) % X86_SHORT_ENTRY);
}

/* Entries that are just a jump come two in the room of one. */
static uint64_t x86_entry_around(const struct tl_module *module, const struct tl_section *section,
                                 uint64_t address) {
    uint64_t start = address - (address - section->address) % X86_ENTRY;
    bool is_short = read_x86(module, start, start).operations == 1U << JUMP_THROUGH;
    return is_short && address - start >= X86_SHORT_ENTRY ? start + X86_SHORT_ENTRY : start;
}

/* Entries differ in size, but each has `adrp x16; ldr x17, [x16, offset]`, after at most a `bti c`. */
static uint64_t slot_of_arm_entry(const struct tl_module *module, const struct tl_section *section,
                                  uint64_t address) {
    enum { LONGEST_ENTRY = 24 };
    struct tl_cursor code = tl_module_cursor(module, address & ~3ULL);
    uint64_t last = (address & ~3ULL) + (tl_take_u32(&code) == 0xd503245f ? 4 : 0);
    for (uint64_t at = last; at >= section->address && last - at < LONGEST_ENTRY; at -= 4) {
        code = tl_module_cursor(module, at);
        uint32_t page = tl_take_u32(&code);
        uint32_t load = tl_take_u32(&code);
        if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) continue;
        int64_t pages = (int32_t)(page >> 5 << 13 | (page >> 29 & 3) << 11) >> 11;
        return (at & ~0xfffULL) + ((uint64_t)pages << 12) + (load >> 10 & 0xfff) * sizeof(uint64_t);
    }
    return 0;
}

uint64_t tl_plt_slot_around(const struct tl_module *module, uint64_t address) {
    const struct tl_section *section = tl_plt_section_at(module, address);
    if (!section) return 0;
    if (module->machine == EM_AARCH64) return slot_of_arm_entry(module, section, address);
    return tl_x86_plt_entry_at(module, x86_entry_around(module, section, address)).slot;
}

bool tl_plt_stack_depth(const struct tl_module *module, uint64_t address, uint32_t *depth) {
    const struct tl_section *section = tl_plt_section_at(module, address);
    *depth = 0;
    if (!section) return false;
    if (module->machine == EM_AARCH64)
        return strcmp(section->name, ".plt") != 0 || address - section->address >= ARM_HEADER;
    uint64_t start = x86_entry_around(module, section, address);
    struct x86_code code = read_x86(module, start, address);
    /* The header finds the entry's number on the stack, unless it pushes that itself. */
    bool finds_number = start == section->address && code.operations & 1U << PUSH_MODULE &&
                        !(code.operations & 1U << PUSH_REGISTER);
    *depth = code.pushed + (finds_number ? WORD : 0);
    return code.operations & (1U << JUMP_THROUGH | 1U << PUSH_NUMBER);
}
