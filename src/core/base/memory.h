/* core/base holds what all other code builds on: memory, containers, text, clocks and raw system calls. It
 * runs on any thread, in the tools and inside profiled programs, and its containers take no locks.
 *
 * All allocation goes through this header, so that code inside a profiled program never calls that program's
 * malloc. These functions never return NULL: the allocator that is linked in decides what running out means.
 * Check a size that came from a file or another process before asking for it. */
#ifndef TL_CORE_BASE_MEMORY_H
#define TL_CORE_BASE_MEMORY_H

#include <stddef.h>

/* `count` zeroed items. */
void *tl_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* The part that is added is not zeroed. `block` may be NULL. */
void *tl_realloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void tl_free(void *block);
/* Returns `block`, which came from another allocator. NULL counts as running out of memory. */
void *tl_must(void *block) __attribute__((returns_nonnull));

/* If an attempt is abandoned (see core/base/attempt.h), `release` frees what the block holds besides other
 * blocks. */
void tl_release_with(void *block, void (*release)(void *block));
/* Has an abandoned attempt's pool close `fd` too, and returns it. `fd` may be negative. */
int tl_own_descriptor(int fd);
void tl_close_descriptor(int fd);

#define TL_NEW(type) ((type *)tl_alloc(1, sizeof(type)))

#endif
