/* Where functions are declared. A compilation unit is read once, when an address in it is first asked for. */
#include "code/symbols/source.h"

#include "core/base/text.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MAX_NESTING = 64 };

static void index_function(struct tl_sources *sources, Dwarf_Die *die) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (start == end || tl_map_get(&sources->function_at, start)) continue;
        TL_PUSH(&sources->functions, *die);
        tl_map_set(&sources->function_at, start, sources->functions.count);
    }
}

static void index_functions(struct tl_sources *sources, const Dwarf_Die *unit) {
    Dwarf_Die path[MAX_NESTING] = {*unit};
    size_t depth = 0;
    do {
        if (dwarf_tag(&path[depth]) == DW_TAG_subprogram) index_function(sources, &path[depth]);
        if (depth + 1 < MAX_NESTING && !dwarf_child(&path[depth], &path[depth + 1]))
            depth++;
        else
            while (depth && dwarf_siblingof(&path[depth], &path[depth])) depth--;
    } while (depth);
}

bool tl_source_function(struct tl_module *module, uint64_t address, Dwarf_Die *function) {
    const struct tl_function *code = tl_function_at(module, address);
    struct tl_unit *unit = code ? tl_unit_at(module, code->start) : NULL;
    if (!unit || !tl_unit_entries(module, unit)) return false;
    struct tl_sources *sources = module->private_->sources;
    if (!unit->is_indexed) index_functions(sources, &unit->whole);
    unit->is_indexed = true;
    uint64_t found = tl_map_get(&sources->function_at, code->start);
    if (found) *function = sources->functions.items[found - 1];
    return found;
}

const char *tl_source_path(struct tl_module *module, Dwarf_Die *unit, const char *name) {
    struct tl_module_private *inner = module->private_;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (name[0] == '/' || !folder || tl_starts_with(name, folder)) return name;
    struct tl_map *paths = &inner->sources->paths;
    if (!tl_map_get(paths, (uintptr_t)name)) {
        TL_PUSH(&inner->strings, tl_format("%s/%s", folder, name));
        tl_map_set(paths, (uintptr_t)name, inner->strings.count);
    }
    return inner->strings.items[tl_map_get(paths, (uintptr_t)name) - 1];
}

/* dwarf_decl_file takes file 0 for none, but in DWARF 5 it is the unit's own, and clang uses it. */
const char *tl_source_file(struct tl_module *module, Dwarf_Die *die, unsigned attribute_name) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute_name, &attribute), &index) ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) || (!index && version < 5))
        return NULL;
    const struct tl_unit *skeleton = (struct tl_unit *)tl_map_get(&module->private_->sources->skeletons,
                                                                  (uintptr_t)dwarf_cu_getdwarf(unit.cu));
    if (skeleton) unit = skeleton->die;
    if (dwarf_getsrcfiles(&unit, &files, NULL)) return NULL;
    const char *name = dwarf_filesrc(files, index, NULL, NULL);
    return name ? tl_source_path(module, &unit, name) : NULL;
}

bool tl_module_source(struct tl_module *module, uint64_t address, const char **file, uint32_t *line) {
    Dwarf_Die die;
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    if (!tl_source_function(module, address, &die) ||
        dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_line, &attribute), &number))
        return false;
    const char *name = tl_source_file(module, &die, DW_AT_decl_file);
    if (!name) return false;
    *file = name;
    *line = (uint32_t)number;
    return true;
}
