#include "code/plan/listing.h"

#include "code/plan/coroutines.h"

static uint32_t any_site(void *context, const struct tl_match *match) {
    (void)context;
    (void)match;
    return 1;
}

/* Plans the hooks, and drops the matches that the planner does not take for functions. */
static void try_hooks(struct tl_listing *listing) {
    struct tl_wish_list list = {.planner = listing->planner};
    tl_wish_matches(&list, &listing->matches, any_site, NULL);
    size_t kept = 0;
    TL_EACH (match, &listing->matches)
        if (tl_map_get(&list.places, match->function) ||
            tl_module_functions(listing->module)->items[match->function].is_resolver)
            listing->matches.items[kept++] = *match;
    listing->matches.count = kept;
    tl_wish_tail_calls(&(struct tl_process_wishes){&list, 1});
    struct tl_patch_state *state =
        tl_planner_plan(list.planner, &(struct tl_plan_request){.wishes = list.wishes.items,
                                                                .wish_count = list.wishes.count});
    TL_EACH (refusal, &state->refusals)
        tl_map_set(&listing->reasons, refusal->function, (uintptr_t)refusal->reason);
    tl_patch_state_free(state);
    tl_wish_list_release(&list);
}

int tl_listing_open(const char *path, struct tl_filter *filter, struct tl_listing *listing,
                    struct tl_error *error) {
    *listing = (struct tl_listing){0};
    int status = tl_module_open(path, &listing->module, error);
    if (status) return status;
    if (!tl_filter_wants_any(filter)) tl_filter_add(filter, "*", false, NULL);
    tl_filter_match(filter, listing->module, path, true, &listing->matches);
    listing->planner = tl_planner_new(listing->module);
    tl_match_futures(filter, listing->module, path, &listing->matches);
    try_hooks(listing);
    return 0;
}

void tl_listing_close(struct tl_listing *listing) {
    TL_RELEASE(&listing->matches);
    tl_map_release(&listing->reasons);
    tl_planner_free(listing->planner);
    tl_module_close(listing->module);
}

struct tl_listed_function tl_listed_function_of(const struct tl_listing *listing,
                                                const struct tl_match *match) {
    const struct tl_function *function = &tl_module_functions(listing->module)->items[match->function];
    struct tl_twins twins = {0};
    tl_twins_add(&twins, listing->module, tl_planner_choices(listing->planner), match->function,
                 match->symbol);
    return (struct tl_listed_function){
        match->symbol ? tl_symbol_name(match->symbol) : tl_function_name(listing->module, function),
        function->start, function->end - function->start,
        (const char *)(uintptr_t)tl_map_get(&listing->reasons, match->function), twins};
}

void tl_listed_function_release(struct tl_listed_function *function) {
    tl_free(function->name);
    tl_twins_release(&function->twins);
}
