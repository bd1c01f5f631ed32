/* A typed value that a probe can reach, the steps from it to others, and the recipe that reads it. */
#ifndef TL_CODE_ARGUMENTS_VALUE_H
#define TL_CODE_ARGUMENTS_VALUE_H

#include "code/arguments/place.h"
#include "code/symbols/types.h"
#include "core/base/error.h"
#include "core/format/tick/events.h"
#include "core/ring/arguments.h"

struct tl_value {
    struct tl_type type;                /* void for a word of no known type */
    const struct tl_value_place *place; /* NULL if it is in memory, at `address` */
    struct tl_operand address;
    uint64_t bit_offset, bit_count; /* from the start of either; the count is 0 unless it is a bit field */
    bool is_lost;                   /* the way to it is not known */
};

struct tl_value tl_value_part(struct tl_value value, const struct tl_type_part *part);
/* What lies at an offset from where a pointer leads, or from the start of an array, with no type. */
struct tl_value tl_value_load(struct tl_value value, int64_t offset);
/* Follows each ->field, .field and [index] of `path`. Fails if the types have no such path. */
int tl_value_follow(struct tl_value *value, const char *path, struct tl_error *error);
/* Narrows it to the number or pointer that begins at that byte; false if there is none. */
bool tl_value_find_scalar(struct tl_value *value, struct tl_type whole, uint64_t offset);

/* Whether it is kept as one value, and not by its parts. */
bool tl_value_is_whole(struct tl_value value);
/* These give a recipe whose form is TL_FORM_MISSING if the value cannot be reached. The first keeps it as its
 * own type, and the second as another enum tl_value_type or tl_raw_type. */
struct tl_recipe tl_value_recipe(struct tl_value value);
struct tl_recipe tl_value_recipe_as(struct tl_value value, unsigned type);

#endif
