/* Memory of our own within someone else's process. Calls no library. */
#ifndef TL_CORE_BASE_MAPPING_H
#define TL_CORE_BASE_MAPPING_H

#include "core/base/syscall.h"

#include <stddef.h>
#include <sys/resource.h>

/* Zeroed pages, or NULL. They count as the program's: locked if it has asked for that. */
static inline void *tl_pages_map_plainly(size_t size) {
    long result = TL_SYSCALL(mmap, 0, (long)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return tl_syscall_failed(result) ? NULL : (void *)result;
}

static inline void tl_pages_unmap(void *pages, size_t size) {
    TL_SYSCALL(munmap, (long)pages, (long)size);
}

/* After mlockall, our pages would use up the memory that the program may lock. Returns whether these were
 * locked. They must be shared or still empty, since the way to ask is to try to drop the first. */
static inline bool tl_pages_unlock(void *pages, size_t size) {
    if (TL_SYSCALL(madvise, (long)pages, 1, MADV_DONTNEED) != -EINVAL) return false;
    TL_SYSCALL(munlock, (long)pages, (long)size);
    return true;
}

/* Zeroed pages that are not locked, or NULL. A mapping that grows stays as it was, so it starts small. */
static inline void *tl_pages_map(size_t size) {
    void *first = tl_pages_map_plainly(1);
    if (!first) return NULL;
    tl_pages_unlock(first, 1);
    long result = TL_SYSCALL(mremap, (long)first, 1, (long)size, MREMAP_MAYMOVE);
    if (!tl_syscall_failed(result)) return (void *)result;
    tl_pages_unmap(first, 1);
    return NULL;
}

/* The process's RLIMIT_AS, or UINT64_MAX if it has none. */
static inline uint64_t tl_address_space_limit(void) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    TL_SYSCALL(prlimit64, 0, RLIMIT_AS, 0, (long)&limit);
    return limit.rlim_cur;
}

#endif
