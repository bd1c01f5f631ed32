#include "code/symbols/kernel.h"

#include "code/symbols/private.h"
#include "core/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

/* The list has no sizes, and leaves out some generated code. */
enum { MAX_FUNCTION_SIZE = 128 << 10 };

struct symbol {
    uint64_t address;
    size_t name; /* an offset into `names`; that of "" for data */
};

struct tl_kernel_symbols {
    TL_ARRAY(struct symbol) all;
    struct tl_buffer names;
};

static int compare_symbols(const void *a, const void *b) {
    const struct symbol *left = a, *right = b;
    return left->address != right->address ? TL_COMPARE(left->address, right->address)
                                           : TL_COMPARE(left->name, right->name);
}

/* ADDRESS TYPE NAME [MODULE] */
static void add_line(struct tl_kernel_symbols *symbols, char *line) {
    uint64_t address = strtoull(line, &line, 16);
    if (!address || strlen(line) <= strlen(" t ")) return;
    bool is_code = strchr("tTwW", line[1]);
    TL_PUSH(&symbols->all, (struct symbol){address, is_code ? symbols->names.size : 0});
    if (!is_code) return;
    char *name = line + strlen(" t ");
    name[strcspn(name, " \t\n")] = '\0';
    tl_put(&symbols->names, name, tl_symbol_stem(name));
    tl_put_u8(&symbols->names, 0);
}

struct tl_kernel_symbols *tl_kernel_symbols_read(const char *path) {
    struct tl_kernel_symbols *symbols = TL_NEW(struct tl_kernel_symbols);
    tl_put_u8(&symbols->names, 0);
    FILE *file = fopen(path, "re");
    if (!file) return symbols;
    for (char line[1024]; fgets(line, sizeof line, file);) add_line(symbols, line);
    fclose(file);
    TL_SORT(&symbols->all, compare_symbols);
    return symbols;
}

void tl_kernel_symbols_free(struct tl_kernel_symbols *symbols) {
    if (!symbols) return;
    TL_RELEASE(&symbols->all);
    tl_buffer_release(&symbols->names);
    tl_free(symbols);
}

size_t tl_kernel_symbols_count(const struct tl_kernel_symbols *symbols) {
    return symbols->all.count;
}

const char *tl_kernel_symbol_at(const struct tl_kernel_symbols *symbols, uint64_t address) {
    const struct symbol *symbol = symbols->all.items;
    if (!symbols->all.count) return NULL;
    for (size_t count = symbols->all.count; count > 1; count -= count / 2)
        if (symbol[count / 2].address <= address) symbol += count / 2;
    if (!symbol->name || address - symbol->address >= MAX_FUNCTION_SIZE) return NULL;
    return (const char *)symbols->names.bytes + symbol->name;
}
