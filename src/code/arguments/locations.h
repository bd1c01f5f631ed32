/* Traces DWARF's location of a parameter back to the function's entry. */
#ifndef TL_CODE_ARGUMENTS_LOCATIONS_H
#define TL_CODE_ARGUMENTS_LOCATIONS_H

#include "code/arguments/place.h"
#include "code/symbols/parameters.h"

/* Fills one place for each parameter. A byte gets a source only if its earliest location holds a plain copy
 * of something that was passed, or a constant that stands in for that. */
void tl_locate_parameters(const struct tl_module *module, const struct tl_function *function,
                          const struct tl_signature *signature, struct tl_value_place *places);

#endif
