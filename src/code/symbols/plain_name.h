/* Demangled names as a programmer says them. */
#ifndef TL_CODE_SYMBOLS_PLAIN_NAME_H
#define TL_CODE_SYMBOLS_PLAIN_NAME_H

#include <stdbool.h>

/* Without template arguments, and with Rust's <Type as Trait>::f as Type::f. Free with tl_free. */
char *tl_plain_name(const char *name);
/* What follows the " as " in <Type as Trait>::f, to the end of the name; NULL for any other name. */
const char *tl_name_trait(const char *name);
/* Whether `name` is `part` within further scopes, as db::Table::scan is for scan and for Table::scan. */
bool tl_name_ends_in(const char *name, const char *part);
/* Whether it stands for a function that has no symbol, as libfoo.so+0x1a2b0 does. */
bool tl_is_address_name(const char *name);
/* Whether `at`, within `text`, follows the whole word `word`. */
bool tl_follows_word(const char *text, const char *at, const char *word);
bool tl_is_word_character(char c);

#endif
