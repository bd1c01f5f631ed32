/* Go keeps a table of its functions even when it is stripped. This reads the layout of Go 1.18 and later. */
#include "symbols/private.h"

static const uint32_t GO_1_18 = 0xfffffff0, GO_1_20 = 0xfffffff1;

static uint32_t word_at(const struct tl_module *module, uint64_t address) {
    struct tl_cursor cursor = tl_module_cursor(module, address);
    return tl_take_u32(&cursor);
}

const char *tl_go_function_at(const struct tl_module *module, uint64_t address) {
    enum { WORD = 4, PAIR = 2 * WORD };
    const struct tl_section *table = tl_module_section(module, ".gopclntab");
    if (!table) return NULL;
    struct tl_cursor header = tl_module_cursor(module, table->address);
    uint32_t magic = (uint32_t)tl_take_u64(&header);
    uint64_t count = tl_take_u64(&header);
    tl_take_u64(&header); /* how many files */
    uint64_t text = tl_take_u64(&header), names = table->address + tl_take_u64(&header);
    tl_take(&header, 3 * sizeof(uint64_t)); /* where the units, files and lines are */
    /* Sorted pairs of offsets, to a function's code and to its record; then the end of the last. */
    uint64_t pairs = table->address + tl_take_u64(&header), offset = address - text;
    if (header.failed || (magic != GO_1_18 && magic != GO_1_20) || !text || count > table->size / PAIR ||
        offset < word_at(module, pairs) || offset >= word_at(module, pairs + count * PAIR))
        return NULL;
    uint64_t pair = pairs;
    for (; count > 1; count -= count / 2)
        if (word_at(module, pair + count / 2 * PAIR) <= offset) pair += count / 2 * PAIR;
    uint64_t record = pairs + word_at(module, pair + WORD);
    if (word_at(module, record) != word_at(module, pair)) return NULL;
    struct tl_cursor name = tl_module_cursor(module, names + word_at(module, record + WORD));
    const char *found = tl_take_c_string(&name);
    return name.failed || !*found ? NULL : found;
}
