#include "code/plan/twins.h"

#include "core/base/text.h"

struct search {
    struct tl_twins *twins;
    struct tl_module *module;
    char *shown; /* the function's own name */
};

/* Libraries give one function several names that differ in no more than this. */
static const char *core_of(const char *name) {
    if (tl_starts_with(name, "__GI_")) name += strlen("__GI_");
    name += strspn(name, "_");
    return tl_starts_with(name, "libc_") ? name + strlen("libc_") : name;
}

/* Returns whether it is new. */
static bool see(const struct search *search, const char *name, const char *signature) {
    struct tl_bytes core = tl_key_text(core_of(name));
    /* The C library's headers choose between open and open64. */
    if (tl_ends_with(name, "64") && tl_module_is_runtime(search->module)) core.size -= strlen("64");
    size_t before = search->twins->seen.count;
    tl_intern(&search->twins->seen, (struct tl_key){.texts = {core, tl_key_text(signature)}});
    return search->twins->seen.count > before;
}

static void add_aliases(const struct search *search, uint32_t index) {
    const struct tl_function *function = &tl_module_functions(search->module)->items[index];
    for (uint32_t i = 0; i < function->symbol_count; i++) {
        char *name = tl_symbol_name(function->symbols[i]);
        char *signature = tl_symbol_signature(function->symbols[i]);
        /* No program calls the C library by its private names. */
        bool is_private = *name == '_' && !*signature && tl_module_is_runtime(search->module);
        if (!is_private && see(search, name, signature))
            TL_PUSH(&search->twins->names,
                    tl_strdup(*signature && !strcmp(name, search->shown) ? signature : name));
        tl_free(name);
        tl_free(signature);
    }
}

static void add_choosers(const struct search *search, const struct tl_choices *choices, uint32_t function) {
    if (tl_choosers_of(choices, function) < 2) return;
    TL_EACH (choice, &choices->all)
        if (choice->function == function) add_aliases(search, choice->resolver);
}

void tl_twins_add(struct tl_twins *twins, struct tl_module *module, const struct tl_choices *choices,
                  uint32_t function, const char *symbol) {
    const struct tl_function *own = &tl_module_functions(module)->items[function];
    if (own->symbol_count < 2 && !own->is_resolver && tl_choosers_of(choices, function) < 2) return;
    struct search search = {twins, module, tl_symbol_name(symbol ? symbol : "")};
    char *signature = tl_symbol_signature(symbol ? symbol : "");
    see(&search, search.shown, signature);
    add_aliases(&search, function);
    add_choosers(&search, choices, function);
    TL_EACH (choice, &choices->all)
        if (choice->resolver == function) add_choosers(&search, choices, choice->function);
    tl_free(signature);
    tl_free(search.shown);
}

void tl_twins_release(struct tl_twins *twins) {
    TL_EACH (name, &twins->names) tl_free(*name);
    TL_RELEASE(&twins->names);
    tl_intern_release(&twins->seen);
}
