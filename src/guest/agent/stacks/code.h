/* The modules that walked stacks run through. */
#ifndef TL_GUEST_AGENT_STACKS_CODE_H
#define TL_GUEST_AGENT_STACKS_CODE_H

#include "core/unwind/walk.h"

/* Gives each new module its `number`, and tells the recorder of it. Under the modules' lock. */
void tl_stack_announce_modules(void);
/* The same for the modules that were patched before the recording began. It takes the lock itself. */
void tl_stack_announce_earlier_modules(void);
/* An address as a module's number and an offset, packed as core/ring/stack_records.h describes. */
uint64_t tl_stack_code_place(uint64_t address);
bool tl_stack_code_is_agents(uint64_t address);
/* Fills in what a tl_unwinder's `find` does, without the C library, which may be hooked. */
void tl_stack_code_find(uint64_t address, struct tl_unwind_module *module);
/* Takes the next number from a counter in the arena; 0 once the numbers are used up. */
uint32_t tl_stack_next_number(_Atomic uint32_t *counter);

#endif
