/* Works out, from DWARF and the calling convention, how a probe can read the values of `record --arg`. The
 * result for each value is a recipe: see core/ring/arguments.h.
 *
 * This file holds the values and frames that the user has asked for, and their recipes for each function that
 * turns out to match. Once the recording has started, just the recorder's planning thread may use it, until
 * that has ended. */
#ifndef TL_CODE_ARGUMENTS_WANTED_H
#define TL_CODE_ARGUMENTS_WANTED_H

#include "code/arguments/expression.h"
#include "code/arguments/usage.h"
#include "code/symbols/pattern.h"
#include "core/base/intern.h"
#include "core/base/map.h"
#include "core/ring/arena.h"

/* All zeros is an empty one. */
struct tl_wanted_values {
    TL_ARRAY(struct tl_wanted_value {
        struct tl_expression expression;
        bool is_frame;   /* then it has just a function */
        bool is_trigger; /* likewise */
        struct tl_filter *filter;
        struct tl_map matched; /* the functions of the latest module */
    }) wanted;
    uint32_t kept_count;
    struct tl_intern published; /* the recipes in the arena */
    bool is_full;
    struct tl_callers callers; /* of the latest module */
    TL_ARRAY(char *) warnings;
    struct tl_intern warned;
};

/* Takes the expression, even on failure, and adds its function to `hooked`. */
int tl_wanted_add(struct tl_wanted_values *values, struct tl_expression expression, bool is_frame,
                  struct tl_filter *hooked, struct tl_error *error);
/* Keeps the budget from switching off a function of that name, without hooking one. */
void tl_wanted_add_trigger(struct tl_wanted_values *values, const char *name, size_t size);
void tl_wanted_release(struct tl_wanted_values *values);
/* Tells agents whether to look for any. */
void tl_wanted_post(const struct tl_wanted_values *values, const struct tl_arena_view *view);

/* Matches the expressions against a module's functions. Call it before the next two. */
void tl_wanted_match(struct tl_wanted_values *values, struct tl_module *module, const char *loaded_as);
bool tl_wanted_concerns(const struct tl_wanted_values *values, uint32_t function);
/* Gives agents the recipes for a function that has the site to itself. */
void tl_wanted_publish(struct tl_wanted_values *values, const struct tl_arena_view *view,
                       struct tl_module *module, uint32_t function, uint32_t site);

#endif
