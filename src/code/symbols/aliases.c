/* Gathers the names of a module's code from its symbol tables. */
#include "code/symbols/private.h"
#include "code/symbols/unwind_info.h"
#include "core/base/text.h"

#include <stdlib.h>

static uint32_t rank_of(const Elf64_Sym *symbol, const char *name) {
    int binding = ELF64_ST_BIND(symbol->st_info);
    uint32_t rank = tl_symbol_stem(name) != strlen(name);
    rank = rank << 1 | tl_starts_with(name, "__GI_");
    rank = rank << 1 | (binding == STB_LOCAL);
    /* Underscores weigh more than weakness: glibc's write is a weak alias of the global __write. */
    rank = rank << 8 | (tl_symbol_is_mangled(name) ? 0 : (uint8_t)strspn(name, "_"));
    return rank << 1 | (binding == STB_WEAK);
}

static const char *without_version(struct tl_module_private *inner, const char *name) {
    const char *version = strchr(name, '@');
    if (!version) return name;
    TL_PUSH(&inner->strings, tl_strndup(name, (size_t)(version - name)));
    return TL_LAST(&inner->strings);
}

static bool may_name_code(struct tl_module *module, const Elf64_Sym *symbol, const char *name) {
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || !*name) return false;
    int type = ELF64_ST_TYPE(symbol->st_info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC) return true;
    /* Assembly often leaves out the type, but such a label may as well be data: its FDE decides. */
    struct tl_fde fde;
    return type == STT_NOTYPE && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           tl_eh_frame_find(tl_module_eh_frame(module), symbol->st_value, &fde) &&
           fde.start == symbol->st_value;
}

static void add_table(struct tl_module *module, const struct tl_symbol_table *table) {
    struct tl_module_private *inner = module->private_;
    uint32_t file = 0;
    for (size_t i = 0; i < table->count; i++) {
        const char *name;
        Elf64_Sym symbol = tl_symbol_at(table, i, &name);
        /* The linker puts the globals that it made local after a file with no name. */
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE) file = *name ? (uint32_t)i : 0;
        if (!may_name_code(module, &symbol, name)) continue;
        name = without_version(inner, name);
        bool is_static =
            ELF64_ST_BIND(symbol.st_info) == STB_LOCAL && ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
        TL_PUSH(&inner->aliases,
                (struct tl_alias){symbol.st_value, symbol.st_size, name, is_static ? file : 0,
                                  rank_of(&symbol, name), ELF64_ST_TYPE(symbol.st_info),
                                  ELF64_ST_BIND(symbol.st_info) == STB_LOCAL,
                                  ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
    }
}

static int compare_aliases(const void *left, const void *right) {
    const struct tl_alias *a = left, *b = right;
    if (a->address != b->address) return TL_COMPARE(a->address, b->address);
    if (a->rank != b->rank) return TL_COMPARE(a->rank, b->rank);
    size_t a_length = strlen(a->name), b_length = strlen(b->name);
    return a_length != b_length ? TL_COMPARE(a_length, b_length) : strcmp(a->name, b->name);
}

void tl_module_read_aliases(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    add_table(module, tl_module_symbols(module));
    add_table(module, &inner->dynamic_symbols);
    TL_SORT(&inner->aliases, compare_aliases);
    size_t from_symbols = inner->aliases.count;
    tl_module_add_folded(module);
    if (inner->aliases.count > from_symbols) TL_SORT(&inner->aliases, compare_aliases);

    struct tl_alias *aliases = inner->aliases.items;
    inner->alias_names = (const char **)tl_alloc(inner->aliases.count + 1, sizeof(const char *));
    size_t kept = 0;
    TL_EACH (alias, &inner->aliases) {
        if (kept && aliases[kept - 1].address == alias->address &&
            !strcmp(aliases[kept - 1].name, alias->name))
            continue;
        inner->alias_names[kept] = alias->name;
        aliases[kept++] = *alias;
    }
    inner->aliases.count = kept;
}
