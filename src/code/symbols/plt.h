/* The procedure linkage tables that GNU ld, gold, lld and mold write. */
#ifndef TL_CODE_SYMBOLS_PLT_H
#define TL_CODE_SYMBOLS_PLT_H

#include "code/symbols/module.h"

struct tl_x86_plt_entry {
    uint64_t slot; /* in the GOT, which it jumps through; 0 if the code is no entry */
    /* It passes its number in %r11, as mold's do. All unbound slots then hold the same address. */
    bool is_numbered_by_register;
};

struct tl_x86_plt_entry tl_x86_plt_entry_at(const struct tl_module *module, uint64_t start);

/* The slot of the entry that holds `address`; 0 if there is none. */
uint64_t tl_plt_slot_around(const struct tl_module *module, uint64_t address);
/* For a stack walker, as most linkers give the table no unwind information: how many bytes have been pushed
 * since the call. False unless the address lies in code of the table that is understood. */
bool tl_plt_stack_depth(const struct tl_module *module, uint64_t address, uint32_t *depth);

#endif
