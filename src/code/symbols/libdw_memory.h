/* Makes libdw run out of memory as tickline's own allocator does, through tl_must. */
#ifndef TL_CODE_SYMBOLS_LIBDW_MEMORY_H
#define TL_CODE_SYMBOLS_LIBDW_MEMORY_H

#include <elfutils/libdw.h>

/* Opens a file's DWARF. NULL if it cannot be read. */
Dwarf *tl_dwarf_begin(Elf *elf);
/* Sets the same handler on a Dwarf that libdw has opened by itself. */
void tl_dwarf_guard(Dwarf *dwarf);

#endif
