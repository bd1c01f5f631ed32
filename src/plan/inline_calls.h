/* System calls that a module makes by itself, where no callout in the C library sees them. */
#ifndef TL_PLAN_INLINE_CALLS_H
#define TL_PLAN_INLINE_CALLS_H

#include "plan/wishes.h"

/* Wishes for a callout on each function that installs a seccomp filter, or switches the cycle counter off. */
void tl_wish_inline_callouts(struct tl_wish_list *list);
/* Whether any may take memory away, other than in a function that has a callout. */
bool tl_changes_pages_inline(const struct tl_wish_list *list);
/* The same for closing a descriptor. */
bool tl_closes_descriptors_inline(const struct tl_wish_list *list);

#endif
