/* When gold folds identical functions, it drops the symbols of the static ones. Their DWARF stays, and points
 * at the code that was kept. */
#include "code/symbols/source.h"

#include "code/symbols/sections.h"
#include "core/base/search.h"
#include "core/base/text.h"

#include <dwarf.h>
#include <stdlib.h>

struct search {
    struct tl_module_private *inner;
    size_t symbol_count; /* the aliases that came from symbols, which are sorted */
};

bool tl_module_may_hide_folded(const struct tl_module *module) {
    return tl_find_section(module->private_->file.elf, ".note.gnu.gold-version");
}

/* The index of the first symbol there, or `symbol_count`. */
static size_t symbol_at(const struct search *search, uint64_t address) {
    const struct tl_alias *aliases = search->inner->aliases.items;
    size_t first = TL_FIRST_WHERE(i, search->symbol_count, aliases[i].address >= address);
    return first < search->symbol_count && aliases[first].address == address ? first : search->symbol_count;
}

/* gcc gives a static C++ function no linkage name. A mangled symbol has its plain name after the length of
 * that. */
static bool stands_for(const char *symbol, const char *name) {
    if (!tl_symbol_is_mangled(symbol) || tl_symbol_is_mangled(name))
        return tl_symbol_stem(symbol) == tl_symbol_stem(name) && !strncmp(symbol, name, tl_symbol_stem(name));
    int length = (int)strcspn(name, "<");
    char *spelling = tl_format("%d%.*s", length, length, name);
    bool found = strstr(symbol, spelling);
    tl_free(spelling);
    return found;
}

static int add_function(Dwarf_Die *function, void *context) {
    const struct search *search = context;
    struct tl_module_private *inner = search->inner;
    Dwarf_Attribute attribute;
    Dwarf_Addr address = 0;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (!name) name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_name, &attribute));
    /* Only a plain name can be looked for in a mangled one. */
    if (!name || *name == '~' || tl_starts_with(name, "operator") || dwarf_lowpc(function, &address) ||
        dwarf_hasattr_integrate(function, DW_AT_external))
        return DWARF_CB_OK;
    size_t first = symbol_at(search, address);
    bool is_known = first == search->symbol_count;
    for (size_t i = first; i < search->symbol_count && inner->aliases.items[i].address == address; i++)
        is_known |= stands_for(inner->aliases.items[i].name, name);
    if (!is_known)
        TL_PUSH(&inner->aliases, (struct tl_alias){address, .name = name, .rank = UINT32_MAX,
                                                   .type = STT_FUNC, .is_local = true});
    return DWARF_CB_OK;
}

/* A function that can be folded has a section, and so a range, of its own. */
void tl_module_add_folded(struct tl_module *module) {
    struct search search = {module->private_, module->private_->aliases.count};
    if (!search.symbol_count || !tl_module_may_hide_folded(module)) return;
    tl_module_read_sources(module);
    struct tl_sources *sources = module->private_->sources;
    struct tl_map read = {0};
    TL_EACH (range, &sources->ranges) {
        bool is_shared = (range != sources->ranges.items && range[-1].start == range->start) ||
                         (range != &TL_LAST(&sources->ranges) && range[1].start == range->start);
        size_t symbol = is_shared ? symbol_at(&search, range->start) : search.symbol_count;
        /* Every unit that uses an inline function has a range for it, and to read them all would take long.
         */
        if (symbol == search.symbol_count || search.inner->aliases.items[symbol].is_weak ||
            tl_map_get(&read, range->unit))
            continue;
        tl_map_set(&read, range->unit, 1);
        Dwarf_Die *entries = tl_unit_entries(module, &sources->units.items[range->unit]);
        if (entries) dwarf_getfuncs(entries, add_function, &search, 0);
    }
    tl_map_release(&read);
}
