/* Finds out which functions of a file can be hooked, by planning their hooks just as a recording would. */
#ifndef TL_CODE_PLAN_LISTING_H
#define TL_CODE_PLAN_LISTING_H

#include "code/plan/twins.h"
#include "code/plan/wishes.h"

struct tl_listing {
    struct tl_module *module;
    struct tl_planner *planner;
    struct tl_matches matches; /* one for each listed function */
    struct tl_map reasons;     /* from each function that cannot be hooked to the reason */
};

struct tl_listed_function {
    char *name;
    uint64_t address, size;
    const char *reason; /* why it cannot be hooked, or NULL if it can */
    struct tl_twins twins;
};

/* Lists the functions that `filter` selects, or all if it has no pattern that selects. The filter then knows
 * which of its patterns matched nothing. Returns 0, or a negative errno with nothing to close. */
int tl_listing_open(const char *path, struct tl_filter *filter, struct tl_listing *listing,
                    struct tl_error *error);
void tl_listing_close(struct tl_listing *listing);

/* Describes one of the listing's matches. The reason lasts as long as the listing. */
struct tl_listed_function tl_listed_function_of(const struct tl_listing *listing,
                                                const struct tl_match *match);
void tl_listed_function_release(struct tl_listed_function *function);

#endif
