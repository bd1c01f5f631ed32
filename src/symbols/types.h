/* What DWARF says of types. */
#ifndef TL_SYMBOLS_TYPES_H
#define TL_SYMBOLS_TYPES_H

#include "base/error.h"
#include "ring/arguments.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/* The type of a variable, field or result, without typedefs and qualifiers. False for void. */
bool tl_type_of(Dwarf_Die *die, Dwarf_Die *type);
/* Its enum tl_value_type; -1 unless it is a number, pointer or string. */
int tl_scalar_type(Dwarf_Die *type);

enum tl_string_kind {
    TL_NO_STRING,
    TL_STRING_OBJECT,        /* libstdc++'s std::string, which begins with the address of a C string */
    TL_STRING_ADDRESS_FIRST, /* Rust's &str: two words */
    TL_STRING_LENGTH_FIRST,  /* libstdc++'s std::string_view: two words */
};

enum tl_string_kind tl_string_kind_of(Dwarf_Die *type);
/* Extends the recipe, which leads to a value of `type`, by each ->field and .field of `fields`. With
 * `wants_text`, the address of a std::string leads on to its text. */
int tl_follow_fields(Dwarf_Die *type, const char *fields, bool wants_text, struct tl_recipe *recipe,
                     struct tl_error *error);

#endif
