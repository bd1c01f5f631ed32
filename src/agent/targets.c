#include "agent/targets.h"

#include "agent/modules.h"
#include "base/cpu.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_PROBES = 16 };

_Atomic uint64_t tl_known_targets[TL_KNOWN_TARGETS];
static atomic_bool any_known;

TL_USES_CRC static uint32_t home_of(uint64_t address) {
    return (uint32_t)tl_crc32c_word(0, address);
}

uint32_t tl_target_classify(uint64_t address) {
    uint32_t home = home_of(address);
    uint32_t vacancy = home;
    for (uint32_t i = home; i != home + MAX_PROBES; i++) {
        uint64_t known = atomic_load(&tl_known_targets[i % TL_KNOWN_TARGETS]);
        if (known >> 2 == address) return known & 3;
        if (known) continue;
        vacancy = i;
        break;
    }
    uint32_t target = tl_modules_classify(address);
    atomic_store(&any_known, true);
    atomic_store(&tl_known_targets[vacancy % TL_KNOWN_TARGETS], address << 2 | target);
    return target;
}

void tl_targets_forget(void) {
    if (!atomic_exchange(&any_known, false)) return;
    for (uint32_t i = 0; i < TL_KNOWN_TARGETS; i++)
        if (atomic_load_explicit(&tl_known_targets[i], memory_order_relaxed))
            atomic_store(&tl_known_targets[i], 0);
}
