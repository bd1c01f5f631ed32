/* Remembers what the targets of indirect tail jumps have turned out to be. Assembly reads this file too. */
#ifndef TL_GUEST_AGENT_TARGETS_H
#define TL_GUEST_AGENT_TARGETS_H

#define TL_KNOWN_TARGETS 16384
/* Beside those of core/protocol/plan.h: code that is not watched, but that the agent calls in place of the
 * jump. */
#define TL_TARGET_CALLED 4
/* It passes so many bytes of the stack's arguments on: enough for two complex long doubles. */
#define TL_CALLED_STACK_BYTES 64
/* The numbers of two routines. */
#define TL_PLAIN_ROUTINE 0
#define TL_IF_PENDING_ROUTINE 3

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Each is an address times four plus its TL_TARGET_*, at or soon after the index that is its CRC-32C. That of
 * a lost one has more in its top bits, so that routines do not know it, and call tl_target_take. */
extern _Atomic uint64_t tl_known_targets[TL_KNOWN_TARGETS];

/* Any thread, also in a signal handler. May ask the recorder. */
uint32_t tl_target_classify(uint64_t address);
/* The same for the routine of a jump at that stack pointer. It may give TL_TARGET_CALLED, and records why a
 * target is lost. */
uint32_t tl_target_take(uint64_t address, uint64_t sp);
/* For when code has come or gone. */
void tl_targets_forget(void);
#endif

#endif
