/* What a command's allocator has besides memory.h. */
#ifndef TL_BASE_HEAP_H
#define TL_BASE_HEAP_H

#include "base/memory.h"

/* Ends the process in its own way, on whichever thread has run out. May be NULL. */
extern void (*_Atomic tl_on_out_of_memory)(void);

#endif
