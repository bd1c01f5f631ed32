/* Finds out whether the exits of the code that an indirect tail jump leads to are watched.
 * Assembly reads this file too. */
#ifndef TL_GUEST_AGENT_HOOKS_TARGETS_H
#define TL_GUEST_AGENT_HOOKS_TARGETS_H

#include "guest/agent/hooks/target_cache.h"

/* Beside those of core/protocol/plan.h: code that is not watched, but that the agent calls in place of the
 * jump. */
#define TL_TARGET_CALLED 4
/* Such a call passes on so many bytes of stack arguments: enough for two complex long doubles. */
#define TL_CALLED_STACK_BYTES 64
/* The numbers of two routines. */
#define TL_PLAIN_ROUTINE 0
#define TL_IF_PENDING_ROUTINE 3

#ifndef __ASSEMBLER__
#include <stdint.h>

/* The TL_TARGET_* of an address. Any thread, also in a signal handler. It may ask the recorder. */
uint32_t tl_target_classify(uint64_t address);
/* The same for the routine of a jump at that stack pointer. It may give TL_TARGET_CALLED, and records why a
 * target is lost. */
uint32_t tl_target_take(uint64_t address, uint64_t sp);
#endif

#endif
