/* All allocation goes through here, so that code shared with the guest never calls the profiled program's
 * malloc. These never return NULL: the allocator that is linked in decides what running out means. Check a
 * size that came from a file or another process before asking for it. */
#ifndef TL_CORE_BASE_MEMORY_H
#define TL_CORE_BASE_MEMORY_H

#include <stddef.h>

/* `count` zeroed items. */
void *tl_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* The part that is added is not zeroed. `block` may be NULL. */
void *tl_realloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void tl_free(void *block);
/* Returns memory that was got in another way, and takes NULL for running out. */
void *tl_must(void *block) __attribute__((returns_nonnull));

/* For an allocator that gives up some work and goes on; see core/base/attempt.h. `release` lets go of what
 * the block holds besides other blocks. */
void tl_release_with(void *block, void (*release)(void *block));
/* Likewise for a descriptor, which may be negative. The first returns it. */
int tl_own_descriptor(int fd);
void tl_close_descriptor(int fd);

#define TL_NEW(type) ((type *)tl_alloc(1, sizeof(type)))

#endif
