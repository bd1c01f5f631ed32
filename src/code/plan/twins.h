/* Twins are functions whose calls and samples cannot be told apart, because they share their code: aliases,
 * those that a compiler or linker has folded into one, and IFUNCs that choose the same implementation. */
#ifndef TL_CODE_PLAN_TWINS_H
#define TL_CODE_PLAN_TWINS_H

#include "code/plan/choices.h"
#include "core/base/intern.h"

/* All zeros is an empty list. */
struct tl_twins {
    TL_ARRAY(char *) names; /* as people write them; with its parameters if it is an overload */
    struct tl_intern seen;
};

/* Adds the twins of a function that is shown under `symbol`, which is NULL if it has none. `choices` are all
 * the module's. Changes nothing in the module. */
void tl_twins_add(struct tl_twins *twins, struct tl_module *module, const struct tl_choices *choices,
                  uint32_t function, const char *symbol);
void tl_twins_release(struct tl_twins *twins);

#endif
