/* For walking a stack of this very process. */
#ifndef TL_CORE_UNWIND_LOCAL_H
#define TL_CORE_UNWIND_LOCAL_H

#include "core/unwind/native.h"

/* A `find` for tl_unwinder, through the dynamic loader; safe in a signal handler. It takes whatever lies
 * outside the loaded modules for JIT code. */
bool tl_unwind_find_local(void *context, uint64_t address, struct tl_unwind_module *module);

#endif
