/* Go keeps a table of its functions even when it is stripped. This reads the layout of Go 1.18 and later. */
#include "symbols/frames.h"
#include "symbols/private.h"

static const uint32_t GO_1_18 = 0xfffffff0, GO_1_20 = 0xfffffff1;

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

static struct record find_record(const struct tl_module *module, uint64_t address) {
    const struct tl_section *table = tl_module_section(module, ".gopclntab");
    const struct record none = {0};
    if (!table) return none;
    struct tl_cursor header = tl_module_cursor(module, table->address);
    uint64_t first_word = tl_take_u64(&header);
    uint32_t magic = (uint32_t)first_word;
    uint64_t count = tl_take_u64(&header);
    tl_take_u64(&header); /* how many files */
    uint64_t text = tl_take_u64(&header), names = table->address + tl_take_u64(&header);
    tl_take(&header, 2 * sizeof(uint64_t)); /* where the units and files are */
    uint64_t values = table->address + tl_take_u64(&header);
    /* Sorted pairs of offsets, to a function's code and to its record; then the end of the last. */
    uint64_t pairs = table->address + tl_take_u64(&header), offset = address - text;
    if (header.failed || (magic != GO_1_18 && magic != GO_1_20) || !text || count > table->size / PAIR ||
        offset < word_at(module, pairs) || offset >= word_at(module, pairs + count * PAIR))
        return none;
    uint64_t pair = pairs;
    for (; count > 1; count -= count / 2)
        if (word_at(module, pair + count / 2 * PAIR) <= offset) pair += count / 2 * PAIR;
    uint64_t record = pairs + word_at(module, pair + WORD);
    if (word_at(module, record) != word_at(module, pair)) return none;
    return (struct record){record, text + word_at(module, pair), names, values, (uint8_t)(first_word >> 48)};
}

const char *tl_go_function_at(const struct tl_module *module, uint64_t address) {
    struct record record = find_record(module, address);
    if (!record.address) return NULL;
    struct tl_cursor name =
        tl_module_cursor(module, record.names + word_at(module, record.address + NAME_FIELD));
    const char *found = tl_take_c_string(&name);
    return name.failed || !*found ? NULL : found;
}

/* The table is pairs of varints: a change of the size in zigzag form, and for how many instructions that
 * holds. */
bool tl_go_frame_size(const struct tl_module *module, uint64_t address, uint64_t *size) {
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
