/* One [MODULE!]GLOB pattern, and what it matches. */
#ifndef TL_CODE_SYMBOLS_GLOB_H
#define TL_CODE_SYMBOLS_GLOB_H

#include "code/symbols/functions.h"

struct tl_glob {
    char *text;    /* as the user wrote it */
    char *module;  /* NULL if it names none */
    char *name;    /* what follows the module */
    char *escaped; /* `name` for fnmatch; NULL if it has no wildcard */
    char *needle;  /* is part of every symbol that can match, mangled or not; may be "" */
    /* For MODULE+0xADDRESS. */
    char *address_module;
    uint64_t address;
};

enum tl_glob_result { TL_GLOB_MISS, TL_GLOB_WILDCARD, TL_GLOB_EXACT };

int tl_glob_parse(struct tl_glob *glob, const char *text, struct tl_error *error);
void tl_glob_release(struct tl_glob *glob);
/* Whether its MODULE, if it has one, names this one. `loaded_as` may be NULL. */
bool tl_glob_allows_module(const struct tl_glob *glob, const struct tl_module *module, const char *loaded_as);
enum tl_glob_result tl_glob_match(const struct tl_glob *glob, const char *name);
/* Matches the source function that a symbol stands for: by its mangled name, its demangled name, or that
 * without template arguments. */
enum tl_glob_result tl_glob_match_source(const struct tl_glob *glob, const char *symbol);
/* Whether it can match names like libfoo.so+0x1a2b0. `sqlite3*` must not, in a program named sqlite3. */
bool tl_glob_reaches_nameless(const struct tl_glob *glob);

#endif
