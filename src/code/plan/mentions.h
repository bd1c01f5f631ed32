/* Asks what a function's code refers to. */
#ifndef TL_CODE_PLAN_MENTIONS_H
#define TL_CODE_PLAN_MENTIONS_H

#include "code/symbols/functions.h"
#include "core/base/map.h"

/* Set the first two, and zero the rest. */
struct tl_mentions {
    struct tl_module *module;
    /* Whether it is a function that is looked for. */
    bool (*is_wanted)(const char *symbol);
    const char *text;    /* or NULL: constant data that counts too */
    struct tl_map slots; /* from those that the loader fills with the module's own addresses */
    bool has_slots;
};

/* Whether it calls or jumps to another function that is wanted, directly or through the GOT, or takes the
 * address of the text. */
bool tl_function_mentions(struct tl_mentions *mentions, const struct tl_function *function);
void tl_mentions_release(struct tl_mentions *mentions);

#endif
