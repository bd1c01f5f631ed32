#include "guest/agent/hooks/target_cache.h"

#include "core/protocol/plan.h"

_Atomic uint64_t tl_known_targets[TL_KNOWN_TARGETS];
static atomic_bool any_known;

void tl_target_cache_put(uint32_t vacancy, uint64_t address, uint32_t target) {
    uint64_t cause = (target & 3) == TL_TARGET_LOST ? (target >> TL_ESCAPE_SHIFT) + 1 : 0;
    atomic_store(&any_known, true);
    atomic_store(&tl_known_targets[vacancy % TL_KNOWN_TARGETS],
                 cause << TL_TARGET_CAUSE_SHIFT | address << 2 | (target & 3));
}

void tl_targets_forget(void) {
    if (!atomic_exchange(&any_known, false)) return;
    for (uint32_t i = 0; i < TL_KNOWN_TARGETS; i++)
        if (atomic_load_explicit(&tl_known_targets[i], memory_order_relaxed))
            atomic_store(&tl_known_targets[i], 0);
}
