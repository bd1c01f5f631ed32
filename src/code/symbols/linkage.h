/* What the dynamic loader does with a module. Read from PT_DYNAMIC, so stripped files have it too. */
#ifndef TL_CODE_SYMBOLS_LINKAGE_H
#define TL_CODE_SYMBOLS_LINKAGE_H

#include "code/symbols/module.h"

/* A GOT slot that the loader fills with a function's address. */
struct tl_import {
    uint64_t slot;
    const char *symbol; /* NULL for an IRELATIVE slot */
    uint64_t resolver;  /* for an IRELATIVE slot, the IFUNC resolver in this module */
};

/* NULL if no JUMP_SLOT, GLOB_DAT or IRELATIVE relocation fills `slot`. */
const struct tl_import *tl_module_import_at(struct tl_module *module, uint64_t slot);

/* The addresses of the functions or IFUNC resolvers that it exports as `symbol`, in any version. Returns how
 * many it stored. Fast, but for a static program, where every function that has a symbol counts. */
size_t tl_module_exports(struct tl_module *module, const char *symbol, uint64_t *addresses, size_t capacity);

/* Visits each of its own addresses that a relocation stores: RELATIVE, IRELATIVE, RELR, and absolute ones
 * against symbols that it defines. */
void tl_module_each_pointer(struct tl_module *module, void (*visit)(void *context, uint64_t address),
                            void *context);

#endif
