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
/* Extends the recipe, which leads to a value of `type`, by each ->field and .field of `fields`. */
int tl_follow_fields(Dwarf_Die *type, const char *fields, struct tl_recipe *recipe, struct tl_error *error);

#endif
