/* Remembers what the targets of indirect tail jumps have turned out to be. Assembly reads this file too. */
#ifndef TL_AGENT_TARGETS_H
#define TL_AGENT_TARGETS_H

#define TL_KNOWN_TARGETS 16384

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Each is an address times four plus its TL_TARGET_*, at or soon after the index that is its CRC-32C. */
extern _Atomic uint64_t tl_known_targets[TL_KNOWN_TARGETS];

/* Any thread, also in a signal handler. May ask the recorder. */
uint32_t tl_target_classify(uint64_t address);
/* For when code has come or gone. */
void tl_targets_forget(void);
#endif

#endif
