/* What a command's allocator has besides memory.h. */
#ifndef TL_CORE_BASE_MALLOC_ALLOCATOR_H
#define TL_CORE_BASE_MALLOC_ALLOCATOR_H

#include "core/base/memory.h"

/* Ends the process in its own way, on whichever thread has run out. May be NULL. */
extern void (*_Atomic tl_on_out_of_memory)(void);

#endif
