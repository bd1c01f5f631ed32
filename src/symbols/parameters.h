/* Where a function finds its parameters on entry, and their fields, from DWARF. */
#ifndef TL_SYMBOLS_PARAMETERS_H
#define TL_SYMBOLS_PARAMETERS_H

#include "ring/arguments.h"
#include "symbols/functions.h"

/* `path` is a parameter's name or `ret`, then any ->field and .field. With `wants_text`, the strings of C++
 * and Rust give their text. The error says why not. */
int tl_parameter_recipe(struct tl_module *module, const struct tl_function *function, const char *path,
                        bool wants_text, struct tl_recipe *recipe, struct tl_error *error);
/* False if there is no DWARF for it. The names live as long as the module. */
bool tl_each_parameter(struct tl_module *module, const struct tl_function *function,
                       void (*visit)(void *context, const char *name), void *context);
/* Whether the compiler may have changed how it takes its parameters. */
bool tl_function_is_clone(const struct tl_function *function);

#endif
