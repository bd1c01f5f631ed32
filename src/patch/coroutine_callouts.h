/* The tags of callouts in the functions that poll Rust's futures. A C++ coroutine's has TL_CALLOUT_CONTINUE.
 */
#ifndef TL_PATCH_COROUTINE_CALLOUTS_H
#define TL_PATCH_COROUTINE_CALLOUTS_H

#include "patch/plan.h"

/* A tag with the first bit is negative, and so no wrap. Its low bits are the offset of the future's state. */
#define TL_CALLOUT_POLL 0x80000000U
#define TL_POLL_ENDS 0x40000000U
#define TL_POLL_BY_SECOND_ARGUMENT 0x20000000U /* the first is room for the result */
#define TL_POLL_OFFSET_MASK 0x1fffffffU

#endif
