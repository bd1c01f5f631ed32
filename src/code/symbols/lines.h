/* What an address in a module is called. */
#ifndef TL_CODE_SYMBOLS_LINES_H
#define TL_CODE_SYMBOLS_LINES_H

#include "code/symbols/module.h"

enum { TL_MAX_INLINING = 64 };

struct tl_source_line {
    char *function;   /* free with tl_free */
    char *symbol;     /* likewise: where it is declared, else its signature; NULL or "" if unknown */
    const char *file; /* NULL if unknown */
    uint32_t line;
};

/* Stores the function that holds `address` and then those inlined there, each with the line that it is at.
 * Returns how many: at least one. */
size_t tl_module_lines(struct tl_module *module, uint64_t address,
                       struct tl_source_line lines[TL_MAX_INLINING]);
/* What has kept names or lines from being found so far, as words to follow its path; or NULL. */
const char *tl_module_naming_fault(const struct tl_module *module);

/* If the user has set DEBUGINFOD_URLS and no DWARF is at hand, asks those servers. Call it before anything
 * that reads symbols. That they do not have it is no failure. */
int tl_module_fetch_debug_file(struct tl_module *module, struct tl_error *error);

#endif
