/* What the files of this folder share about a module. */
#ifndef TL_CODE_SYMBOLS_PRIVATE_H
#define TL_CODE_SYMBOLS_PRIVATE_H

#include "code/symbols/elf_file.h"
#include "code/symbols/functions.h"
#include "code/symbols/linkage.h"
#include "core/base/map.h"
#include "core/unwind/eh_frame.h"

/* A name for the code at an address. */
struct tl_alias {
    uint64_t address, size;
    const char *name;
    uint32_t file; /* tells apart the source files of local symbols; 0 for the others */
    uint32_t rank; /* lower is better */
    uint8_t type;  /* STT_* */
    bool is_local; /* its binding is STB_LOCAL */
    bool is_weak;
};

/* Where Go's table of functions is, and the address that its offsets count from. */
struct tl_go_table {
    uint64_t address, text; /* 0 if unknown */
};

struct tl_module_private {
    struct tl_elf_file file, debug_file, mini_debug_file;
    uint8_t *image; /* the file up to the end of its last segment */
    struct tl_cursor dynamic;
    struct tl_symbol_table dynamic_symbols, symbols;
    struct tl_eh_frame eh_frame, debug_frame; /* see tl_module_eh_frame */
    struct tl_buffer debug_frame_records, debug_frame_index;
    struct tl_go_table go;
    bool sought_debug_file, sought_debug_frame, sought_go_table, read_symbols, read_functions, read_imports;
    bool has_damaged_dwarf, has_damaged_mini_debug;

    struct tl_functions functions;
    TL_ARRAY(struct tl_alias) aliases; /* by address, the best first */
    const char **alias_names;          /* one for each alias; the functions point into it */
    TL_ARRAY(char *) strings;          /* names that had to be copied */

    TL_ARRAY(struct tl_import) imports;
    struct tl_map import_by_slot; /* to an index + 1 */
    struct tl_sources *sources;
};

/* A cursor over the rest of the segment that holds `address`; empty if none does. */
struct tl_cursor tl_module_cursor(const struct tl_module *module, uint64_t address);
struct tl_region tl_module_region(const struct tl_module *module, uint64_t address);
/* NULL if it has none. */
const struct tl_elf_file *tl_module_debug_file(struct tl_module *module);
/* The .symtab of its debug file, the file itself or its MiniDebugInfo; may be empty. */
const struct tl_symbol_table *tl_module_symbols(struct tl_module *module);

/* Finds the dynamic symbols, the soname and the flags. Returns whether it is marked as a PIE. */
bool tl_module_read_dynamic(struct tl_module *module);
/* The address that the loader leaves in a word, if that is one of the module's own. */
uint64_t tl_module_pointer_at(struct tl_module *module, uint64_t slot);
/* The first word of data after `after` that holds the address; 0 if none does. */
uint64_t tl_module_find_pointer(struct tl_module *module, uint64_t address, uint64_t after);
/* Fills `aliases` and `alias_names`. */
void tl_module_read_aliases(struct tl_module *module);
/* Whether it may have functions whose symbols the linker has dropped as it folded them. */
bool tl_module_may_hide_folded(const struct tl_module *module);
/* Appends those to `aliases`, which must be sorted. */
void tl_module_add_folded(struct tl_module *module);
/* Sets `original`, `is_part` and `is_cold` of every function. */
void tl_module_group_clones(struct tl_module *module);
void tl_sources_free(struct tl_sources *sources);

/* A function's name from Go's own table; NULL if that has none there. */
const char *tl_go_function_at(struct tl_module *module, uint64_t address);
bool tl_section_is_plt(const struct tl_section *section);
/* NULL if the address lies in none. */
const struct tl_section *tl_plt_section_at(const struct tl_module *module, uint64_t address);
/* For files with no section headers: whether an unwind entry is that of a PLT. */
bool tl_looks_like_x86_plt(const struct tl_module *module, uint64_t start, uint64_t end);

/* The length of a symbol without the suffixes that compilers add. */
size_t tl_symbol_stem(const char *symbol);
bool tl_symbol_is_mangled(const char *symbol);

#endif
