/* A module's DWARF, for the files of this folder. */
#ifndef TL_SYMBOLS_SOURCE_H
#define TL_SYMBOLS_SOURCE_H

#include "symbols/private.h"

#include <elfutils/libdw.h>

/* The compilation unit, and the function, that hold `address`. */
bool tl_source_unit(struct tl_module *module, uint64_t address, Dwarf_Die *unit);
bool tl_source_function(struct tl_module *module, uint64_t address, Dwarf_Die *function);
/* The path that DW_AT_decl_file or DW_AT_call_file stands for; NULL if unknown. */
const char *tl_source_file(struct tl_module *module, Dwarf_Die *die, unsigned attribute_name);
/* Puts a relative name from libdw into the folder where the unit was compiled. */
const char *tl_source_path(struct tl_module *module, Dwarf_Die *unit, const char *name);

#endif
