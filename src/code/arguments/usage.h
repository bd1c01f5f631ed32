/* What code does with a register, where DWARF is absent or cannot be trusted. */
#ifndef TL_CODE_ARGUMENTS_USAGE_H
#define TL_CODE_ARGUMENTS_USAGE_H

#include "code/symbols/functions.h"
#include "core/base/map.h"

enum tl_width { TL_WIDTH_UNKNOWN, TL_WIDTH_LOW, TL_WIDTH_WHOLE };

/* How much of an argument's register the function reads: at most 32 bits on every path, or 64 on some. */
enum tl_width tl_argument_width(const struct tl_module *module, const struct tl_function *function,
                                unsigned number);

/* False if the function neither reads that register nor may pass it on. */
bool tl_may_use_argument(const struct tl_module *module, const struct tl_function *function, unsigned number);

/* The direct calls and jumps between a module's functions, which are found when first needed. All zeros is
 * an empty one. */
struct tl_callers {
    bool is_known;
    struct tl_map latest; /* from a function's start to one more than an index into `calls` */
    TL_ARRAY(struct tl_direct_call {
        const struct tl_function *caller;
        uint64_t return_address; /* 0 for a jump */
        size_t previous;
    }) calls;
};

void tl_callers_release(struct tl_callers *callers);
/* Whether the code shows that the function leaves a result in that register. An optimiser removes a result
 * only if it knows every caller, and none of them reads it. */
bool tl_returns_in(struct tl_callers *callers, struct tl_module *module, const struct tl_function *function,
                   unsigned number);

#endif
