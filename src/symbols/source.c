/* Where functions are declared. A compilation unit is read once, when an address in it is first asked for. */
#include "symbols/source.h"

#include "base/text.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MAX_NESTING = 64 };

struct unit_range {
    uint64_t start, end;
    Dwarf_Off unit;
};

struct tl_sources {
    Dwarf *dwarf;
    TL_ARRAY(struct unit_range) ranges; /* by address */
    struct tl_map read_units;
    struct tl_map functions; /* from the start of each range of code to the offset of its DIE */
    struct tl_map paths;     /* from libdw's relative name to an index + 1 into the module's strings */
};

static int compare_ranges(const void *a, const void *b) {
    return TL_COMPARE(((const struct unit_range *)a)->start, ((const struct unit_range *)b)->start);
}

/* From the units themselves, since clang leaves out .debug_aranges. False if some are damaged. */
static bool index_units(struct tl_sources *sources) {
    int end_of_units;
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         !(end_of_units = dwarf_get_units(sources->dwarf, unit, &unit, NULL, &type, &die, NULL));) {
        if (type != DW_UT_compile) continue;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
            if (start && start < end)
                TL_PUSH(&sources->ranges, (struct unit_range){start, end, dwarf_dieoffset(&die)});
    }
    TL_SORT(&sources->ranges, compare_ranges);
    return end_of_units > 0;
}

/* libdw checks where a string begins, but not that it ends. */
static bool strings_are_terminated(Elf *elf) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names)) return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *name = header ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (!name || !strstr(name, "debug_") || strcmp(strrchr(name, '_'), "_str") != 0) continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
            return false;
    }
    return true;
}

/* libdw's own would end the process with a status of its choice. */
__attribute__((noreturn)) static void run_out(void) {
    for (;;) tl_must(NULL);
}

static bool begin(struct tl_module_private *inner, const struct tl_elf_file *file) {
    struct tl_sources *sources = inner->sources;
    if (!file || !tl_elf_is_unchanged(file) || !tl_elf_has_dwarf(file)) return false;
    sources->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (sources->dwarf) dwarf_new_oom_handler(sources->dwarf, run_out);
    inner->has_damaged_dwarf = !sources->dwarf || !tl_elf_is_unchanged(file) ||
                               !strings_are_terminated(file->elf) || !index_units(sources);
    return sources->dwarf;
}

void tl_sources_free(struct tl_sources *sources) {
    if (!sources) return;
    dwarf_end(sources->dwarf);
    TL_RELEASE(&sources->ranges);
    tl_map_release(&sources->read_units);
    tl_map_release(&sources->functions);
    tl_map_release(&sources->paths);
    tl_free(sources);
}

static void index_function(struct tl_sources *sources, Dwarf_Die *die) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (!tl_map_get(&sources->functions, start))
            tl_map_set(&sources->functions, start, dwarf_dieoffset(die));
}

static void index_functions(struct tl_sources *sources, Dwarf_Off unit) {
    Dwarf_Die path[MAX_NESTING];
    if (!dwarf_offdie(sources->dwarf, unit, &path[0])) return;
    size_t depth = 0;
    do {
        if (dwarf_tag(&path[depth]) == DW_TAG_subprogram) index_function(sources, &path[depth]);
        if (depth + 1 < MAX_NESTING && !dwarf_child(&path[depth], &path[depth + 1]))
            depth++;
        else
            while (depth && dwarf_siblingof(&path[depth], &path[depth])) depth--;
    } while (depth);
}

void tl_module_read_sources(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    if (inner->sources) return;
    inner->sources = TL_NEW(struct tl_sources);
    if (!begin(inner, tl_module_debug_file(module))) begin(inner, &inner->file);
}

bool tl_source_unit(struct tl_module *module, uint64_t address, Dwarf_Die *unit) {
    tl_module_read_sources(module);
    const struct tl_sources *sources = module->private_->sources;
    const struct unit_range *range = sources->ranges.items;
    if (!sources->ranges.count) return false;
    for (size_t count = sources->ranges.count; count > 1; count -= count / 2)
        if (range[count / 2].start <= address) range += count / 2;
    return range->start <= address && address < range->end && dwarf_offdie(sources->dwarf, range->unit, unit);
}

bool tl_source_function(struct tl_module *module, uint64_t address, Dwarf_Die *function) {
    Dwarf_Die unit;
    const struct tl_function *code = tl_function_at(module, address);
    if (!code || !tl_source_unit(module, code->start, &unit)) return false;
    struct tl_sources *sources = module->private_->sources;
    if (!tl_map_get(&sources->read_units, dwarf_dieoffset(&unit))) {
        tl_map_set(&sources->read_units, dwarf_dieoffset(&unit), 1);
        index_functions(sources, dwarf_dieoffset(&unit));
    }
    Dwarf_Off offset = tl_map_get(&sources->functions, code->start);
    return offset && dwarf_offdie(sources->dwarf, offset, function);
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
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
        return NULL;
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
