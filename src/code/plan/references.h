/* Asks what a function's code refers to. */
#ifndef TL_CODE_PLAN_REFERENCES_H
#define TL_CODE_PLAN_REFERENCES_H

#include "code/symbols/functions.h"
#include "core/base/map.h"

/* A search. Set its first two fields, and zero the rest. */
struct tl_reference_search {
    struct tl_module *module;
    /* Whether it is a function that is looked for. */
    bool (*is_wanted)(const char *symbol);
    const char *text;    /* or NULL: constant data that counts too */
    struct tl_map slots; /* from those that the loader fills with the module's own addresses */
    bool has_slots;
};

/* Whether the function calls or jumps to another that is wanted, directly or through the GOT, or takes the
 * address of the text. */
bool tl_function_refers_to(struct tl_reference_search *search, const struct tl_function *function);
void tl_reference_search_release(struct tl_reference_search *search);

#endif
