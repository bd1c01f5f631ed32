#include "code/symbols/libdw_memory.h"

#include "core/base/memory.h"

/* libdw's own handler would end the process with a status of its choice. */
__attribute__((noreturn)) static void run_out(void) {
    for (;;) tl_must(NULL);
}

void tl_dwarf_guard(Dwarf *dwarf) {
    dwarf_new_oom_handler(dwarf, run_out);
}

Dwarf *tl_dwarf_begin(Elf *elf) {
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (dwarf) tl_dwarf_guard(dwarf);
    return dwarf;
}
