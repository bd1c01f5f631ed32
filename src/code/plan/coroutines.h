/* Finds the functions that run coroutines with no stack, so that their spans can be suspended with them. */
#ifndef TL_CODE_PLAN_COROUTINES_H
#define TL_CODE_PLAN_COROUTINES_H

#include "code/plan/wishes.h"

/* The name of a Rust `async fn` is that of a function which only makes its future. This chooses, in place of
 * that one, the function that polls the future. */
void tl_match_futures(struct tl_filter *filter, struct tl_module *module, const char *loaded_as,
                      struct tl_matches *matches);
/* Marks the hooked functions that poll futures, and wishes for those of C++ coroutines that have zones. */
void tl_wish_coroutines(struct tl_wish_list *list);

#endif
