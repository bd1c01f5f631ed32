/* The suffixes that compilers add to symbols, and which source function each copy stands for. */
#include "code/symbols/parameters.h"
#include "code/symbols/private.h"
#include "core/base/intern.h"

/* Mark a copy or a piece of the function that is named before them. */
static const char *const copies[] = {"isra",   "constprop",   "part",    "cold",    "localalias", "clone",
                                     "__part", "specialized", "argprom", "argelim", NULL};
/* Keep static functions of one name apart when files are optimized together. */
static const char *const renames[] = {"lto_priv", "llvm", "__uniq", NULL};

/* Where the first `.WORD` begins; the end of the symbol if there is none. */
static size_t find_suffix(const char *symbol, const char *const *words) {
    const char *dot = symbol;
    while (*dot && *(dot = strchrnul(dot + 1, '.'))) {
        if (dot[-1] == '.') continue; /* Rust's older mangling writes :: as two dots */
        size_t length = strcspn(dot + 1, ".");
        for (const char *const *word = words; *word; word++)
            if (!strncmp(dot + 1, *word, length) && !(*word)[length]) return (size_t)(dot - symbol);
    }
    return (size_t)(dot - symbol);
}

size_t tl_symbol_stem(const char *symbol) {
    size_t copy = find_suffix(symbol, copies), rename = find_suffix(symbol, renames);
    /* LLVM's link-time optimiser just numbers them, as in `helper.3`. */
    size_t dot = strcspn(symbol, "."), digits = symbol[dot] ? strspn(symbol + dot + 1, "0123456789") : 0;
    return dot && digits && dot + 1 + digits == TL_MIN(copy, rename) ? dot : TL_MIN(copy, rename);
}

static bool has_suffix(const char *symbol, const char *word) {
    return symbol[find_suffix(symbol, (const char *const[]){word, NULL})] != '\0';
}

static struct tl_key key_of(const char *symbol, uint32_t file) {
    return (struct tl_key){{file}, {tl_key_bytes(symbol, find_suffix(symbol, copies))}};
}

static bool is_copy(const struct tl_function *function) {
    return function->symbol_count && function->symbols[0][find_suffix(function->symbols[0], copies)];
}

static const struct tl_alias *aliases_of(const struct tl_module_private *inner,
                                         const struct tl_function *function) {
    return &inner->aliases.items[function->symbols - inner->alias_names];
}

bool tl_function_is_clone(const struct tl_function *function) {
    return is_copy(function) && !has_suffix(function->symbols[0], "localalias");
}

bool tl_function_is_continuation(const struct tl_function *function) {
    static const char *const words[] = {"part", "resume", "destroy", "cleanup", NULL};
    return function->symbol_count && function->symbols[0][find_suffix(function->symbols[0], words)];
}

bool tl_function_is_local(const struct tl_module *module, const struct tl_function *function) {
    return function->symbol_count && aliases_of(module->private_, function)->is_local;
}

/* A copy is always local. It belongs to the static function of its file, else to the global one, else with
 * the other copies in its file. */
static void adopt(struct tl_module_private *inner, struct tl_intern *originals, struct tl_function *copy) {
    const struct tl_alias *alias = aliases_of(inner, copy);
    struct tl_key key = key_of(alias->name, alias->file);
    uint64_t found = tl_intern_get(originals, key);
    if (!found) found = tl_intern_get(originals, key_of(alias->name, 0));
    if (found)
        copy->original = (uint32_t)(found - 1);
    else
        tl_intern_set(originals, key, copy->original + 1ULL);
}

void tl_module_group_clones(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    TL_ARRAY(struct tl_function *) found = {0};
    TL_EACH (function, &inner->functions) {
        function->original = (uint32_t)(function - inner->functions.items);
        if (module->is_go || !is_copy(function)) continue;
        function->is_cold = has_suffix(function->symbols[0], "cold");
        function->is_part = has_suffix(function->symbols[0], "part");
        TL_PUSH(&found, function);
    }
    if (!found.count) return;
    struct tl_intern originals = {0};
    TL_EACH (function, &inner->functions) {
        if (is_copy(function)) continue;
        for (uint32_t i = 0; i < function->symbol_count; i++)
            tl_intern_set(&originals, key_of(function->symbols[i], aliases_of(inner, function)[i].file),
                          function->original + 1ULL);
    }
    /* Where only copies are left, a whole one stands for the rest before a part does, and a cold piece last.
     */
    for (int turn = 0; turn < 4; turn++)
        TL_EACH (copy, &found)
            if ((*copy)->is_cold * 2 + (*copy)->is_part == turn) adopt(inner, &originals, *copy);
    tl_intern_release(&originals);
    TL_RELEASE(&found);
}
