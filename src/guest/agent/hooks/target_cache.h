/* Remembers what the targets of indirect tail jumps have turned out to be. Any thread, also in a signal
 * handler. Assembly reads this file too. */
#ifndef TL_GUEST_AGENT_HOOKS_TARGET_CACHE_H
#define TL_GUEST_AGENT_HOOKS_TARGET_CACHE_H

#define TL_KNOWN_TARGETS 16384

#ifndef __ASSEMBLER__
#include "core/base/cpu.h"
#include "core/ring/escape.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    TL_TARGET_PROBES = 16,
    TL_TARGET_ADDRESS_BITS = 49,
    TL_TARGET_CAUSE_SHIFT = TL_TARGET_ADDRESS_BITS + 2
};

/* Each entry is an address times four plus its TL_TARGET_*, at or soon after the index that is its CRC-32C. A
 * lost target has its cause in the top bits, so that routines do not recognise it, and call tl_target_take.
 */
extern __attribute__((visibility("hidden"))) _Atomic uint64_t tl_known_targets[TL_KNOWN_TARGETS];

TL_USES_CRC static inline uint32_t tl_target_home(uint64_t address) {
    return (uint32_t)tl_crc32c_word(0, address);
}

/* Gives the TL_TARGET_* with its cause. If the address is not known, it gives the index for its entry
 * instead. */
static inline bool tl_target_cache_find(uint64_t address, uint32_t *target, uint32_t *vacancy) {
    uint32_t home = tl_target_home(address);
    *vacancy = home;
    for (uint32_t i = home; i != home + TL_TARGET_PROBES; i++) {
        uint64_t known = atomic_load(&tl_known_targets[i % TL_KNOWN_TARGETS]);
        uint32_t cause = (uint32_t)(known >> TL_TARGET_CAUSE_SHIFT);
        if ((known >> 2) % (1ULL << TL_TARGET_ADDRESS_BITS) == address) {
            *target = cause ? TL_LOST_BY(cause - 1) : known & 3;
            return true;
        }
        if (known) continue;
        *vacancy = i;
        break;
    }
    return false;
}

void tl_target_cache_put(uint32_t vacancy, uint64_t address, uint32_t target);
/* Empties the cache, for when code has come or gone. */
void tl_targets_forget(void);
#endif

#endif
