/* Turns what the user asked of a function into recipes. Every value gets one, or a reason, or both. */
#ifndef TL_CODE_ARGUMENTS_RECIPES_H
#define TL_CODE_ARGUMENTS_RECIPES_H

#include "code/arguments/expression.h"
#include "code/arguments/layout.h"

struct tl_recipe_sink {
    void *context;
    void (*keep)(void *context, const char *name, const struct tl_recipe *recipe);
    /* For a recipe whose form is TL_FORM_MISSING, and for a name that the function does not have. */
    void (*give_up)(void *context, const char *name, const char *reason);
    /* For a value that is kept although its type is not known. */
    void (*doubt)(void *context, const char *name, const char *likely_type);
};

void tl_make_recipes(const struct tl_call_layout *layout, struct tl_callers *callers,
                     const struct tl_expression *expression, const struct tl_recipe_sink *sink);

#endif
