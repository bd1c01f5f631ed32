/* Reads a function's source for what its DWARF does not tell. */
#ifndef TL_CODE_SYMBOLS_ASSIGNMENTS_H
#define TL_CODE_SYMBOLS_ASSIGNMENTS_H

#include "code/symbols/functions.h"

/* Whether the function's body seems to change a variable of that name. False if the file cannot be read. */
bool tl_source_assigns(struct tl_module *module, const struct tl_function *function, const char *name);

#endif
