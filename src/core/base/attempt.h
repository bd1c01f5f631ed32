/* How a library turns running out of memory into an error. Whatever allocates runs within an attempt, which
 * the allocator abandons by a longjmp. So no lock may be taken within one, and no callback of the C library's
 * may allocate there without an attempt of its own. Attempts nest. */
#ifndef TL_CORE_BASE_ATTEMPT_H
#define TL_CORE_BASE_ATTEMPT_H

#include "core/base/memory.h"

enum { TL_POOL_DESCRIPTORS = 4 };

/* The memory blocks and file descriptors that attempts have acquired and not released. All zeros is an empty
 * pool. It must outlive its blocks and must not move. One thread at a time may use it or free its blocks. */
struct tl_pool {
    struct tl_pooled_block *first;
    int descriptors[TL_POOL_DESCRIPTORS]; /* each descriptor plus 1, so that 0 is a free entry */
};

/* Runs `work` and returns its result, or -ENOMEM if memory ran out; whatever it was changing is then fit only
 * for tl_pool_release. `pool` is NULL if what the work leaves behind cannot be freed. */
int tl_attempt(struct tl_pool *pool, int (*work)(void *context), void *context);
void tl_pool_release(struct tl_pool *pool);

/* An attempt whose allocations are all freed when it returns. */
static inline int tl_attempt_alone(int (*work)(void *context), void *context) {
    struct tl_pool pool = {0};
    int result = tl_attempt(&pool, work, context);
    tl_pool_release(&pool);
    return result;
}

#endif
