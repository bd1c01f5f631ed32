/* The modules that the stacks of allocations run through. */
#ifndef TL_GUEST_AGENT_HEAP_CODE_H
#define TL_GUEST_AGENT_HEAP_CODE_H

#include "core/unwind/walk.h"

#include <link.h>

/* Tells the recorder of a new module and returns its number; 0 unless the heap is recorded. Under the lock of
 * guest/agent/modules.h. */
uint32_t tl_heap_code_introduce(const struct link_map *map);
/* As core/ring/heap_records.h has it. */
uint64_t tl_heap_code_place(uint64_t address);
bool tl_heap_code_is_agents(uint64_t address);
/* Fills in what a tl_unwinder's `find` does, without the C library, which may be hooked. */
void tl_heap_code_find(uint64_t address, struct tl_unwind_module *module);
/* The next of a counter in the arena; 0 once they are used up. */
uint32_t tl_heap_next_number(_Atomic uint32_t *counter);

#endif
