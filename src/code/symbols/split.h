/* Split DWARF, where a module keeps just a skeleton of each unit, and the rest lies in a .dwo or .dwp file.
 */
#ifndef TL_CODE_SYMBOLS_SPLIT_H
#define TL_CODE_SYMBOLS_SPLIT_H

#include "code/symbols/module.h"

#include <elfutils/libdw.h>

/* Call it before any unit is read. */
void tl_split_mark_skeletons(Dwarf *dwarf);
/* The name of the unit's .dwo file; NULL if it is no skeleton. */
const char *tl_split_file_name(Dwarf_Die *unit);

struct tl_split_units *tl_split_units_new(struct tl_module *module, Dwarf *skeletons);
void tl_split_units_free(struct tl_split_units *units);
/* Gives the whole unit, which has no line table. False if no file holds it, as of this build. */
bool tl_split_unit_read(struct tl_split_units *units, Dwarf_Die *skeleton, Dwarf_Die *whole);

#endif
