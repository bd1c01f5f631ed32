/* The modules that the stacks of allocations run through. */
#ifndef TL_GUEST_AGENT_HEAP_CODE_H
#define TL_GUEST_AGENT_HEAP_CODE_H

#include "core/unwind/walk.h"

/* Gives each new module its `heap_number`, and tells the recorder of it. Under the modules' lock. */
void tl_heap_announce_modules(void);
/* The same for the modules that were patched before the recording began. It takes the lock itself. */
void tl_heap_announce_earlier_modules(void);
/* An address as a module's number and an offset, packed as core/ring/heap_records.h describes. */
uint64_t tl_heap_code_place(uint64_t address);
bool tl_heap_code_is_agents(uint64_t address);
/* Fills in what a tl_unwinder's `find` does, without the C library, which may be hooked. */
void tl_heap_code_find(uint64_t address, struct tl_unwind_module *module);
/* Takes the next number from a counter in the arena; 0 once the numbers are used up. */
uint32_t tl_heap_next_number(_Atomic uint32_t *counter);

#endif
