/* A module's DWARF, for the files of this folder. */
#ifndef TL_CODE_SYMBOLS_SOURCE_H
#define TL_CODE_SYMBOLS_SOURCE_H

#include "code/symbols/private.h"

#include <elfutils/libdw.h>

struct tl_unit {
    Dwarf_Die die;   /* has its ranges and lines, and is perhaps just a skeleton */
    Dwarf_Die whole; /* see tl_unit_entries */
    char *fault;     /* why the rest of a skeleton cannot be had */
    bool is_indexed;
};

struct tl_unit_range {
    uint64_t start, end;
    size_t unit;
};

struct tl_sources {
    Dwarf *dwarf;
    struct tl_elf_file unpacked; /* what `dwarf` reads, if that is a copy */
    TL_ARRAY(struct tl_unit) units;
    TL_ARRAY(struct tl_unit_range) ranges; /* by address */
    struct tl_split_units *split;
    struct tl_map skeletons; /* from the Dwarf of a split unit to its struct tl_unit */
    bool lacks_split_unit;
    TL_ARRAY(Dwarf_Die) functions;
    struct tl_map function_at; /* from the start of each range of code to an index + 1 */
    struct tl_map paths;       /* from libdw's relative name to an index + 1 into the module's strings */
};

/* NULL if none holds the address. */
struct tl_unit *tl_unit_at(struct tl_module *module, uint64_t address);
/* The DIE whose children are its functions and types; NULL if it is split, and its file is not found. */
Dwarf_Die *tl_unit_entries(struct tl_module *module, struct tl_unit *unit);

bool tl_source_function(struct tl_module *module, uint64_t address, Dwarf_Die *function);
/* The path that DW_AT_decl_file or DW_AT_call_file stands for; NULL if unknown. */
const char *tl_source_file(struct tl_module *module, Dwarf_Die *die, unsigned attribute_name);
/* Puts a relative name from libdw into the folder where the unit was compiled. */
const char *tl_source_path(struct tl_module *module, Dwarf_Die *unit, const char *name);

#endif
