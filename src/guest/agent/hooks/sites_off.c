#include "guest/agent/hooks/sites_off.h"

#include "core/ring/slot.h"
#include "guest/agent/process/tables.h"

#include <stdatomic.h>

static _Atomic uint64_t *_Atomic off; /* a bit for each site; NULL until one is off */

bool tl_site_is_off(uint32_t site) {
    return off && atomic_load_explicit(&off[site / 64], memory_order_relaxed) >> site % 64 & 1;
}

bool tl_sites_off_add(const uint32_t *sites, uint32_t count) {
    if (!off) off = tl_table_map(TL_MAX_SITES / 8);
    if (!off) return false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t site = sites[i] % TL_MAX_SITES;
        off[site / 64] |= 1ULL << site % 64;
    }
    return true;
}
