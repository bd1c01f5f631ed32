/* Knows allocators' functions by their names. */
#ifndef TL_CODE_PLAN_ALLOCATORS_H
#define TL_CODE_PLAN_ALLOCATORS_H

#include "core/protocol/plan.h"

#include <stdbool.h>

/* The wrap for a symbol as it is linked, or TL_INTERCEPT_NONE. */
enum tl_intercept tl_allocator_intercept(const char *symbol);

#endif
