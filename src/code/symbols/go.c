/* Go keeps a table of its functions even when it is stripped. This reads the layout of Go 1.18 and later. */
#include "code/symbols/private.h"
#include "code/symbols/unwind_info.h"

enum { WORD = 4, PAIR = 2 * WORD, NAME_FIELD = WORD, FRAME_SIZES_FIELD = 4 * WORD };

static uint32_t word_at(const struct tl_module *module, uint64_t address) {
    struct tl_cursor cursor = tl_module_cursor(module, address);
    return tl_take_u32(&cursor);
}

/* A function's record, and the tables that it points into. */
struct record {
    uint64_t address; /* 0 if there is none */
    uint64_t start, names, values;
    uint8_t instruction_size;
};

/* Its magic number is that of Go 1.18 or of 1.20. Two zeros, the size of an instruction and that of a pointer
 * follow. */
static bool is_table(const struct tl_module *module, uint64_t address) {
    struct tl_cursor header = tl_module_cursor(module, address);
    return (tl_take_u64(&header) & ~0x0005000000000001) == 0x08000000fffffff0;
}

/* From Go 1.26, only the runtime's `moduledata` has the start of the text. That begins with the table's
 * address and then that of its names. */
static uint64_t find_text(struct tl_module *module, uint64_t table) {
    enum {
        POINTER = 8,
        TEXT_IN_TABLE = 3 * POINTER,
        NAMES_IN_TABLE = 4 * POINTER,
        TEXT_IN_MODULE = 22 * POINTER,
        MOST_TRIES = 8
    };
    uint64_t text = tl_module_pointer_at(module, table + TEXT_IN_TABLE), data = 0;
    for (int i = 0; !text && i < MOST_TRIES && (data = tl_module_find_pointer(module, table, data)); i++)
        if (tl_module_pointer_at(module, data + POINTER) == table + word_at(module, table + NAMES_IN_TABLE))
            text = tl_module_pointer_at(module, data + TEXT_IN_MODULE);
    return tl_module_code_limit(module, text) > text ? text : 0;
}

/* Before Go 1.26, a position-independent file has it among other data that the loader relocates. */
static struct tl_go_table find_table(struct tl_module *module) {
    enum { MOST_TRIES = 16 };
    const struct tl_section *named = tl_module_section(module, ".gopclntab");
    if (named)
        return (struct tl_go_table){named->address,
                                    is_table(module, named->address) ? find_text(module, named->address) : 0};
    int tries = 0;
    TL_EACH (segment, &module->segments) {
        for (uint64_t at = 0; segment->writable && at < segment->size && tries < MOST_TRIES; at += PAIR) {
            uint64_t table = TL_ROUND_UP(segment->address, PAIR) + at;
            if (!is_table(module, table)) continue;
            uint64_t text = find_text(module, table);
            if (text) return (struct tl_go_table){table, text};
            tries++;
        }
    }
    return (struct tl_go_table){0};
}

static struct record find_record(struct tl_module *module, uint64_t address) {
    struct tl_module_private *inner = module->private_;
    if (!inner->sought_go_table && module->is_go) inner->go = find_table(module);
    inner->sought_go_table = true;
    const struct record none = {0};
    uint64_t table = inner->go.address, text = inner->go.text;
    if (!text) return none;
    struct tl_cursor header = tl_module_cursor(module, table);
    uint64_t first_word = tl_take_u64(&header);
    uint64_t count = tl_take_u64(&header);
    tl_take(&header, 2 * sizeof(uint64_t)); /* how many files, and the text */
    uint64_t names = table + tl_take_u64(&header);
    tl_take(&header, 2 * sizeof(uint64_t)); /* where the units and files are */
    uint64_t values = table + tl_take_u64(&header);
    /* Sorted pairs of offsets, to a function's code and to its record; then the end of the last. */
    uint64_t pairs = table + tl_take_u64(&header), offset = address - text;
    if (header.failed || count > header.left / PAIR || offset < word_at(module, pairs) ||
        offset >= word_at(module, pairs + count * PAIR))
        return none;
    uint64_t pair = pairs;
    for (; count > 1; count -= count / 2)
        if (word_at(module, pair + count / 2 * PAIR) <= offset) pair += count / 2 * PAIR;
    uint64_t record = pairs + word_at(module, pair + WORD);
    if (word_at(module, record) != word_at(module, pair)) return none;
    return (struct record){record, text + word_at(module, pair), names, values, (uint8_t)(first_word >> 48)};
}

const char *tl_go_function_at(struct tl_module *module, uint64_t address) {
    struct record record = find_record(module, address);
    if (!record.address) return NULL;
    struct tl_cursor name =
        tl_module_cursor(module, record.names + word_at(module, record.address + NAME_FIELD));
    const char *found = tl_take_c_string(&name);
    return name.failed || !*found ? NULL : found;
}

/* The table is pairs of varints: a change of the size in zigzag form, and for how many instructions that
 * holds. */
bool tl_go_frame_size(struct tl_module *module, uint64_t address, uint64_t *size) {
    struct record record = find_record(module, address);
    uint32_t offset = record.address ? word_at(module, record.address + FRAME_SIZES_FIELD) : 0;
    if (!offset) return false;
    struct tl_cursor table = tl_module_cursor(module, record.values + offset);
    *size = UINT64_MAX;
    for (uint64_t end = record.start; end <= address;) {
        uint64_t change = tl_take_varint(&table);
        if (table.failed || (!change && end != record.start)) return false;
        *size += change >> 1 ^ -(change & 1);
        end += tl_take_varint(&table) * record.instruction_size;
    }
    return !table.failed;
}
