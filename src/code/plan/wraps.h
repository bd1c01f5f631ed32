/* The functions that the agent wraps for `record --heap` and `--arg`. */
#ifndef TL_CODE_PLAN_WRAPS_H
#define TL_CODE_PLAN_WRAPS_H

#include "code/plan/wishes.h"

/* `wraps` is a set of TL_WRAP_*. */
void tl_wish_wraps(struct tl_wish_list *list, uint32_t wraps);
/* Where nothing is hooked, no tail call needs the allocator's exits watched, which would slow every call. */
void tl_wish_bare_allocators(struct tl_wish_list *list);
/* Once each module has its wraps: what a wrapped operator new needs of the C++ runtime. */
void tl_wish_new_handlers(const struct tl_process_wishes *process);

#endif
