/* Opens a module's DWARF, and finds its compilation units. */
#include "code/symbols/source.h"

#include "code/symbols/libdw_memory.h"
#include "code/symbols/sections.h"
#include "code/symbols/split.h"
#include "core/base/text.h"

#include <dwarf.h>
#include <stdlib.h>

static int compare_ranges(const void *a, const void *b) {
    return TL_COMPARE(((const struct tl_unit_range *)a)->start, ((const struct tl_unit_range *)b)->start);
}

/* Reads the address ranges from the units themselves, since clang leaves out .debug_aranges. False if some
 * are damaged. */
static bool index_units(struct tl_sources *sources) {
    int end_of_units;
    Dwarf_Die die;
    uint8_t type;
    tl_split_mark_skeletons(sources->dwarf);
    for (Dwarf_CU *unit = NULL;
         !(end_of_units = dwarf_get_units(sources->dwarf, unit, &unit, NULL, &type, &die, NULL));) {
        if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
            if (start && start < end)
                TL_PUSH(&sources->ranges, (struct tl_unit_range){start, end, sources->units.count});
        TL_PUSH(&sources->units, (struct tl_unit){.die = die});
    }
    TL_SORT(&sources->ranges, compare_ranges);
    return end_of_units > 0;
}

/* libdw checks where a string begins, but not that it ends. */
static bool strings_are_terminated(Elf *elf) {
    const char *name;
    for (Elf_Scn *section = NULL; (section = tl_next_section(elf, section, &name));) {
        if (!strstr(name, "debug_") || !tl_ends_with(name, "_str")) continue;
        struct tl_cursor strings = tl_section_bytes(section);
        if (strings.left && strings.at[strings.left - 1]) return false;
    }
    return true;
}

static bool has_zstd(Elf *elf) {
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)) && !tl_section_is_zstd(section)) continue;
    return section;
}

/* Makes a copy of its DWARF in which nothing is compressed. */
static bool unpack(struct tl_elf_file *copy, const struct tl_elf_file *file) {
    struct tl_elf_image image = {0};
    bool is_sound = true;
    const char *name;
    for (Elf_Scn *section = NULL; is_sound && (section = tl_next_section(file->elf, section, &name));) {
        bool is_link = !strcmp(name, ".gnu_debugaltlink");
        if (!is_link && !tl_starts_with(name, ".debug_")) continue;
        struct tl_buffer *out = tl_elf_image_add(&image, name);
        /* The copy lies in no folder that the path of dwz's shared file could be relative to. */
        struct tl_cursor link = is_link ? tl_section_bytes(section) : tl_cursor_over(NULL, 0);
        if (link.left && *link.at != '/' && file->real_path)
            tl_put(out, file->real_path, (size_t)(tl_basename(file->real_path) - file->real_path));
        is_sound = tl_section_read(file->elf, section, out);
    }
    return tl_elf_open_memory(copy, tl_elf_image_finish(&image, elf64_getehdr(file->elf)->e_machine)) &&
           is_sound;
}

static bool begin(struct tl_module_private *inner, const struct tl_elf_file *file) {
    struct tl_sources *sources = inner->sources;
    if (!file || !tl_elf_is_unchanged(file) || !tl_elf_has_dwarf(file)) return false;
    Elf *elf = file->elf;
    tl_elf_close(&sources->unpacked);
    if (has_zstd(elf)) elf = unpack(&sources->unpacked, file) ? sources->unpacked.elf : NULL;
    sources->dwarf = elf ? tl_dwarf_begin(elf) : NULL;
    inner->has_damaged_dwarf = !sources->dwarf || !tl_elf_is_unchanged(file) ||
                               !strings_are_terminated(elf) || !index_units(sources);
    return sources->dwarf;
}

void tl_module_read_sources(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    if (inner->sources) return;
    inner->sources = TL_NEW(struct tl_sources);
    if (!begin(inner, tl_module_debug_file(module))) begin(inner, &inner->file);
}

void tl_sources_free(struct tl_sources *sources) {
    if (!sources) return;
    tl_split_units_free(sources->split);
    dwarf_end(sources->dwarf);
    tl_elf_close(&sources->unpacked);
    TL_EACH (unit, &sources->units) tl_free(unit->fault);
    TL_RELEASE(&sources->units);
    TL_RELEASE(&sources->ranges);
    TL_RELEASE(&sources->functions);
    tl_map_release(&sources->function_at);
    tl_map_release(&sources->skeletons);
    tl_map_release(&sources->paths);
    tl_free(sources);
}

struct tl_unit *tl_unit_at(struct tl_module *module, uint64_t address) {
    tl_module_read_sources(module);
    const struct tl_sources *sources = module->private_->sources;
    const struct tl_unit_range *range = sources->ranges.items;
    if (!sources->ranges.count) return NULL;
    for (size_t count = sources->ranges.count; count > 1; count -= count / 2)
        if (range[count / 2].start <= address) range += count / 2;
    return range->start <= address && address < range->end ? &sources->units.items[range->unit] : NULL;
}

static void read_split(struct tl_module *module, struct tl_unit *unit, const char *name) {
    struct tl_sources *sources = module->private_->sources;
    if (!sources->split) sources->split = tl_split_units_new(module, sources->dwarf);
    if (tl_split_unit_read(sources->split, &unit->die, &unit->whole)) {
        tl_map_set(&sources->skeletons, (uintptr_t)dwarf_cu_getdwarf(unit->whole.cu), (uintptr_t)unit);
        return;
    }
    unit->whole = (Dwarf_Die){0};
    unit->fault =
        tl_format("its debug information lies in %s or %s.dwp, which is missing, damaged or of another build",
                  name, tl_basename(module->path));
    sources->lacks_split_unit = true;
}

Dwarf_Die *tl_unit_entries(struct tl_module *module, struct tl_unit *unit) {
    if (!unit->whole.cu && !unit->fault) {
        const char *name = tl_split_file_name(&unit->die);
        if (name)
            read_split(module, unit, name);
        else
            unit->whole = unit->die;
    }
    return unit->fault ? NULL : &unit->whole;
}

const char *tl_module_dwarf_fault(struct tl_module *module, uint64_t address) {
    struct tl_unit *unit = tl_unit_at(module, address);
    if (unit && !tl_unit_entries(module, unit)) return unit->fault;
    return module->private_->has_damaged_dwarf ? "its debug information is damaged" : NULL;
}
