/* How a library turns running out of memory into an error. Whatever allocates runs within an attempt, which
 * the allocator abandons by a longjmp. So no lock may be taken within one, and no callback of the C library's
 * may allocate there without an attempt of its own. Attempts nest. */
#ifndef TL_CORE_BASE_ATTEMPT_H
#define TL_CORE_BASE_ATTEMPT_H

#include "core/base/memory.h"

enum { TL_POOL_DESCRIPTORS = 4 };

/* The blocks and descriptors that some attempts have got and not given back. All zeros is an empty one. It
 * must not move or go before its blocks do. One thread at a time, also to free one of those. */
struct tl_pool {
    struct tl_pooled_block *first;
    int descriptors[TL_POOL_DESCRIPTORS]; /* one more than each */
};

/* Returns what `work` does, or -ENOMEM; and then whatever that was changing is fit only for tl_pool_release.
 * `pool` is NULL for work whose leavings cannot be freed. */
int tl_attempt(struct tl_pool *pool, int (*work)(void *context), void *context);
void tl_pool_release(struct tl_pool *pool);

/* For work that keeps nothing. */
static inline int tl_attempt_alone(int (*work)(void *context), void *context) {
    struct tl_pool pool = {0};
    int result = tl_attempt(&pool, work, context);
    tl_pool_release(&pool);
    return result;
}

#endif
