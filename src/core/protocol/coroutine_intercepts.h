/* The tags of intercepts in the functions that poll Rust's futures. A C++ coroutine's has
 * TL_INTERCEPT_CONTINUE.
 */
#ifndef TL_CORE_PROTOCOL_COROUTINE_INTERCEPTS_H
#define TL_CORE_PROTOCOL_COROUTINE_INTERCEPTS_H

#include "core/protocol/plan.h"

/* A tag with the first bit is negative, and so no wrap. Its low bits are the offset of the future's state. */
#define TL_INTERCEPT_POLL 0x80000000U
#define TL_POLL_ENDS 0x40000000U
#define TL_POLL_BY_SECOND_ARGUMENT 0x20000000U /* the first is room for the result */
#define TL_POLL_OFFSET_MASK 0x1fffffffU

#endif
