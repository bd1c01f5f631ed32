/* The extra hook of the allocator that commands link; memory.h has the rest. */
#ifndef TL_CORE_BASE_MALLOC_ALLOCATOR_H
#define TL_CORE_BASE_MALLOC_ALLOCATOR_H

#include "core/base/memory.h"

/* Called on the thread that ran out of memory, to end the process. May be NULL. */
extern void (*_Atomic tl_on_out_of_memory)(void);

#endif
