/* The functions that a module's IFUNC resolvers choose among. */
#ifndef TL_CODE_PLAN_CHOICES_H
#define TL_CODE_PLAN_CHOICES_H

#include "code/symbols/functions.h"

struct tl_choice {
    uint32_t resolver, function;
};

/* All zeros until it is read. */
struct tl_choices {
    TL_ARRAY(struct tl_choice) all;
    bool is_read;
};

/* Appends the functions whose addresses the resolver takes. Returns false if it may find others by a call. */
bool tl_choices_add(struct tl_choices *choices, struct tl_module *module, uint32_t resolver);
/* Adds the choices of every resolver that has a symbol, unless they have been read. */
void tl_choices_read(struct tl_choices *choices, struct tl_module *module);
/* How many resolvers may choose the function. */
size_t tl_choosers_of(const struct tl_choices *choices, uint32_t function);

#endif
