/* System calls that a module makes by itself, where no intercept in the C library sees them. */
#ifndef TL_CODE_PLAN_INLINE_CALLS_H
#define TL_CODE_PLAN_INLINE_CALLS_H

#include "code/plan/wishes.h"

/* Wishes for an intercept on each function that installs a seccomp filter, or switches the cycle counter off.
 */
void tl_wish_inline_intercepts(struct tl_wish_list *list);
/* Whether any such call may take memory away, other than in a function that has an intercept. */
bool tl_changes_pages_inline(const struct tl_wish_list *list);
/* The same for closing a descriptor. */
bool tl_closes_descriptors_inline(const struct tl_wish_list *list);

#endif
