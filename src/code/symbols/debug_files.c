/* Opens a module's separate debug file or its MiniDebugInfo, and picks the best symbol table. */
#include "code/symbols/private.h"
#include "code/symbols/sections.h"

const struct tl_elf_file *tl_module_debug_file(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    if (!inner->sought_debug_file) tl_elf_open_debug(&inner->debug_file, &inner->file, module->build_id);
    inner->sought_debug_file = true;
    return inner->debug_file.elf ? &inner->debug_file : NULL;
}

static bool open_xz(struct tl_elf_file *file, Elf_Scn *section) {
    struct tl_buffer image = {0};
    if (tl_section_read_xz(section, &image)) return tl_elf_open_memory(file, image);
    tl_buffer_release(&image);
    return false;
}

static void read_mini_debug(struct tl_module_private *inner) {
    Elf_Scn *section =
        tl_elf_is_unchanged(&inner->file) ? tl_find_section(inner->file.elf, ".gnu_debugdata") : NULL;
    if (section && open_xz(&inner->mini_debug_file, section))
        inner->symbols = tl_elf_symbols(&inner->mini_debug_file);
    else
        inner->has_damaged_mini_debug = section;
}

const struct tl_symbol_table *tl_module_symbols(struct tl_module *module) {
    struct tl_module_private *inner = module->private_;
    if (!inner->read_symbols) {
        inner->read_symbols = true;
        if (tl_module_debug_file(module)) inner->symbols = tl_elf_symbols(&inner->debug_file);
        if (!inner->symbols.count) inner->symbols = tl_elf_symbols(&inner->file);
        if (!inner->symbols.count) read_mini_debug(inner);
    }
    return &inner->symbols;
}
