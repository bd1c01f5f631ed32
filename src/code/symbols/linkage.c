#include "code/symbols/private.h"

enum {
    WORD = 8,
    RELR_TAG = 36,
    RELR_SIZE_TAG = 35
}; /* the tags are missing from <elf.h> before glibc 2.36 */

static bool find_tag(const struct tl_module *module, uint64_t wanted, uint64_t *value) {
    struct tl_cursor cursor = module->private_->dynamic;
    for (uint64_t tag; (tag = tl_take_u64(&cursor)) != DT_NULL;) {
        *value = tl_take_u64(&cursor);
        if (tag == wanted) return true;
    }
    return false;
}

static uint64_t tag_value(const struct tl_module *module, uint64_t tag) {
    uint64_t value;
    return find_tag(module, tag, &value) ? value : 0;
}

/* From the address in a tag to the end of its segment. */
static struct tl_cursor tag_bytes(const struct tl_module *module, uint64_t tag) {
    uint64_t address = tag_value(module, tag);
    return address ? tl_module_cursor(module, address) : tl_cursor_over(NULL, 0);
}

static struct tl_cursor at_most(struct tl_cursor cursor, uint64_t size) {
    return tl_cursor_over(cursor.at, TL_MIN(cursor.left, size));
}

static struct tl_cursor tag_table(const struct tl_module *module, uint64_t tag, uint64_t size_tag) {
    return at_most(tag_bytes(module, tag), tag_value(module, size_tag));
}

struct gnu_hash {
    uint32_t first_symbol;
    struct tl_cursor buckets, chains;
};

static struct gnu_hash read_gnu_hash(const struct tl_module *module) {
    struct tl_cursor cursor = tag_bytes(module, DT_GNU_HASH);
    uint64_t bucket_count = tl_take_u32(&cursor);
    struct gnu_hash hash = {.first_symbol = tl_take_u32(&cursor)};
    uint64_t filter_words = tl_take_u32(&cursor);
    tl_take(&cursor, sizeof(uint32_t) + filter_words * WORD);
    hash.buckets = tl_take_cursor(&cursor, bucket_count * sizeof(uint32_t));
    hash.chains = cursor;
    return hash;
}

static uint32_t u32_at(struct tl_cursor cursor, uint64_t index) {
    tl_take(&cursor, index * sizeof(uint32_t));
    return tl_take_u32(&cursor);
}

/* The index after the last symbol of the chain that begins at `symbol`. */
static size_t chain_end(const struct gnu_hash *hash, size_t symbol) {
    if (!symbol || symbol < hash->first_symbol) return symbol;
    struct tl_cursor chain = hash->chains;
    tl_take(&chain, (symbol - hash->first_symbol) * sizeof(uint32_t));
    while (chain.left && !(tl_take_u32(&chain) & 1)) symbol++;
    return symbol + 1;
}

static void each_relocation(struct tl_module *module,
                            void (*visit)(struct tl_module *module, const Elf64_Rela *relocation,
                                          void *context),
                            void *context) {
    struct tl_cursor tables[] = {tag_table(module, DT_RELA, DT_RELASZ),
                                 tag_table(module, DT_JMPREL, DT_PLTRELSZ)};
    for (size_t i = 0; i < TL_COUNT(tables); i++)
        for (const uint8_t *bytes; (bytes = tl_take(&tables[i], sizeof(Elf64_Rela)));) {
            Elf64_Rela relocation;
            memcpy(&relocation, bytes, sizeof relocation);
            visit(module, &relocation, context);
        }
}

static void count_symbol(struct tl_module *module, const Elf64_Rela *relocation, void *context) {
    (void)module;
    size_t *count = context;
    *count = TL_MAX(*count, ELF64_R_SYM(relocation->r_info) + 1);
}

/* No tag gives the number. */
static size_t count_symbols(struct tl_module *module) {
    size_t count = u32_at(tag_bytes(module, DT_HASH), 1);
    if (count) return count;
    struct gnu_hash hash = read_gnu_hash(module);
    uint32_t last = 0;
    for (struct tl_cursor buckets = hash.buckets; buckets.left;) {
        uint32_t first = tl_take_u32(&buckets);
        last = TL_MAX(last, first);
    }
    if (last) return chain_end(&hash, last);
    /* It exports nothing, and then the table does not tell how many it imports. */
    each_relocation(module, count_symbol, &count);
    return count;
}

bool tl_module_read_dynamic(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    inner->dynamic = tl_module_cursor(module, module->dynamic);
    struct tl_cursor entries =
        at_most(tag_bytes(module, DT_SYMTAB), count_symbols(module) * sizeof(Elf64_Sym));
    inner->dynamic_symbols = tl_symbol_table_over(entries, tag_table(module, DT_STRTAB, DT_STRSZ));
    uint64_t soname = tag_value(module, DT_SONAME), unused;
    if (soname && soname < inner->dynamic_symbols.names_size)
        module->name = inner->dynamic_symbols.names + soname;
    module->has_text_relocations =
        find_tag(module, DT_TEXTREL, &unused) || (tag_value(module, DT_FLAGS) & DF_TEXTREL);
    return tag_value(module, DT_FLAGS_1) & DF_1_PIE;
}

enum effect { STORES_OTHER, STORES_SLOT, STORES_RESOLVED, STORES_RELATIVE, STORES_ABSOLUTE };

static enum effect effect_of(const struct tl_module *module, const Elf64_Rela *relocation) {
    bool is_arm = module->machine == EM_AARCH64;
    if (!is_arm && module->machine != EM_X86_64) return STORES_OTHER;
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    if (type == (is_arm ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE)) return STORES_RELATIVE;
    if (type == (is_arm ? R_AARCH64_JUMP_SLOT : R_X86_64_JUMP_SLOT)) return STORES_SLOT;
    if (type == (is_arm ? R_AARCH64_GLOB_DAT : R_X86_64_GLOB_DAT)) return STORES_SLOT;
    if (type == (is_arm ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE)) return STORES_RESOLVED;
    return type == (is_arm ? R_AARCH64_ABS64 : R_X86_64_64) ? STORES_ABSOLUTE : STORES_OTHER;
}

static void add_import(struct tl_module *module, const Elf64_Rela *relocation, void *context) {
    (void)context;
    struct tl_module_private *inner = module->private_;
    struct tl_import import = {.slot = relocation->r_offset};
    enum effect effect = effect_of(module, relocation);
    if (effect == STORES_SLOT)
        tl_symbol_at(&inner->dynamic_symbols, ELF64_R_SYM(relocation->r_info), &import.symbol);
    else if (effect == STORES_RESOLVED)
        import.resolver = (uint64_t)relocation->r_addend;
    else
        return;
    TL_PUSH(&inner->imports, import);
    tl_map_set(&inner->import_by_slot, import.slot, inner->imports.count);
}

static struct tl_module_private *with_imports(struct tl_module *module) {
    if (!module->private_->read_imports) each_relocation(module, add_import, NULL);
    module->private_->read_imports = true;
    return module->private_;
}

const struct tl_import *tl_module_import_at(struct tl_module *module, uint64_t slot) {
    struct tl_module_private *inner = with_imports(module);
    uint64_t found = tl_map_get(&inner->import_by_slot, slot);
    return found ? &inner->imports.items[found - 1] : NULL;
}

/* Narrows a range of symbols to those that may be named `name`. */
static void narrow_by_hash(const struct tl_module *module, const char *name, size_t *first, size_t *end) {
    struct gnu_hash table = read_gnu_hash(module);
    if (!table.buckets.left) return;
    uint32_t hash = 5381;
    for (; *name; name++) hash = hash * 33 + (uint8_t)*name;
    *first = u32_at(table.buckets, hash % (table.buckets.left / sizeof(uint32_t)));
    *end = chain_end(&table, *first);
}

static size_t find_defined(struct tl_module *module, const char *symbol, uint64_t *addresses,
                           size_t capacity) {
    const struct tl_functions *functions = tl_module_functions(module);
    size_t count = 0;
    for (const struct tl_function *function = functions->items;
         function < functions->items + functions->count; function++)
        for (uint32_t i = 0; i < function->symbol_count && count < capacity; i++)
            if (!strcmp(function->symbols[i], symbol)) addresses[count++] = function->start;
    return count;
}

size_t tl_module_exports(struct tl_module *module, const char *symbol, uint64_t *addresses, size_t capacity) {
    if (module->is_static) return find_defined(module, symbol, addresses, capacity);
    const struct tl_symbol_table *table = &module->private_->dynamic_symbols;
    size_t count = 0, first = 0, end = table->count;
    narrow_by_hash(module, symbol, &first, &end);
    for (size_t i = first; i < end && count < capacity; i++) {
        const char *name;
        Elf64_Sym entry = tl_symbol_at(table, i, &name);
        int type = ELF64_ST_TYPE(entry.st_info);
        if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) continue;
        if (entry.st_shndx == SHN_UNDEF || strcmp(name, symbol) != 0) continue;
        if (type == STT_NOTYPE && tl_module_code_limit(module, entry.st_value) == entry.st_value) continue;
        size_t same = 0;
        while (same < count && addresses[same] != entry.st_value) same++;
        if (same == count) addresses[count++] = entry.st_value;
    }
    return count;
}

struct pointer_visitor {
    void (*visit)(void *context, uint64_t address);
    void *context;
};

static void visit_relocation(struct tl_module *module, const Elf64_Rela *relocation, void *context) {
    const struct pointer_visitor *visitor = context;
    enum effect effect = effect_of(module, relocation);
    uint64_t addend = (uint64_t)relocation->r_addend;
    if (effect == STORES_RELATIVE || effect == STORES_RESOLVED) visitor->visit(visitor->context, addend);
    if (effect != STORES_ABSOLUTE) return;
    const char *name;
    Elf64_Sym symbol =
        tl_symbol_at(&module->private_->dynamic_symbols, ELF64_R_SYM(relocation->r_info), &name);
    if (symbol.st_shndx != SHN_UNDEF) visitor->visit(visitor->context, symbol.st_value + addend);
}

static void visit_stored(const struct tl_module *module, uint64_t slot,
                         const struct pointer_visitor *visitor) {
    struct tl_cursor cursor = tl_module_cursor(module, slot);
    uint64_t address = tl_take_u64(&cursor);
    if (!cursor.failed) visitor->visit(visitor->context, address);
}

void tl_module_each_pointer(struct tl_module *module, void (*visit)(void *context, uint64_t address),
                            void *context) {
    struct pointer_visitor visitor = {visit, context};
    each_relocation(module, visit_relocation, &visitor);
    /* An even RELR entry is a slot. An odd one is a bitmap of the 63 slots that come next. */
    uint64_t next = 0;
    for (struct tl_cursor table = tag_table(module, RELR_TAG, RELR_SIZE_TAG); table.left >= WORD;) {
        uint64_t entry = tl_take_u64(&table);
        if (!(entry & 1)) {
            visit_stored(module, entry, &visitor);
            next = entry + WORD;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, next += WORD)
            if (entry >> bit & 1) visit_stored(module, next, &visitor);
    }
}

struct stored_pointer {
    uint64_t slot, address, after;
};

static void match_slot(struct tl_module *module, const Elf64_Rela *relocation, void *context) {
    struct stored_pointer *pointer = context;
    if (relocation->r_offset == pointer->slot && effect_of(module, relocation) == STORES_RELATIVE)
        pointer->address = (uint64_t)relocation->r_addend;
}

/* Without a relocation, or with a packed one, the address is in the file. */
uint64_t tl_module_pointer_at(struct tl_module *module, uint64_t slot) {
    struct tl_cursor in_file = tl_module_cursor(module, slot);
    struct stored_pointer pointer = {slot, .address = tl_take_u64(&in_file)};
    each_relocation(module, match_slot, &pointer);
    return pointer.address;
}

static void match_address(struct tl_module *module, const Elf64_Rela *relocation, void *context) {
    struct stored_pointer *pointer = context;
    if ((uint64_t)relocation->r_addend == pointer->address &&
        effect_of(module, relocation) == STORES_RELATIVE && relocation->r_offset > pointer->after)
        pointer->slot = TL_MIN(pointer->slot, relocation->r_offset);
}

uint64_t tl_module_find_pointer(struct tl_module *module, uint64_t address, uint64_t after) {
    struct stored_pointer pointer = {UINT64_MAX, address, after};
    each_relocation(module, match_address, &pointer);
    TL_EACH (segment, &module->segments) {
        uint64_t end = segment->address + segment->size;
        for (uint64_t slot = TL_ROUND_UP(TL_MAX(segment->address, after + 1), WORD);
             segment->writable && slot + WORD <= end && slot < pointer.slot; slot += WORD)
            if (!memcmp(segment->bytes + (slot - segment->address), &address, WORD)) pointer.slot = slot;
    }
    return pointer.slot == UINT64_MAX ? 0 : pointer.slot;
}
