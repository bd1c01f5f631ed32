/* Knows allocators' functions by their names. */
#ifndef TL_PLAN_ALLOCATORS_H
#define TL_PLAN_ALLOCATORS_H

#include "patch/plan.h"

#include <stdbool.h>

/* The wrap for a symbol as it is linked, or TL_CALLOUT_NONE. */
enum tl_callout tl_allocator_callout(const char *symbol);

#endif
