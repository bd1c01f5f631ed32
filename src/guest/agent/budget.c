#include "guest/agent/budget.h"

#include "core/base/compiler.h"
#include "core/format/tick/span_encoder.h"
#include "core/ring/pieces.h"
#include "core/ring/writer.h"
#include "guest/agent/areas.h"
#include "guest/agent/modules.h"
#include "guest/agent/tables.h"
#include "guest/agent/targets.h"

static _Atomic uint64_t *_Atomic off; /* a bit for each site; NULL until one is off */
static uint32_t sites_seen, areas_seen;
static bool has_work;

bool tl_budget_is_off(uint32_t site) {
    return off && atomic_load_explicit(&off[site / 64], memory_order_relaxed) >> site % 64 & 1;
}

static void undo(void *context, const struct tl_area *area, uintptr_t bias) {
    (void)context;
    tl_area_undo(area, bias, tl_budget_is_off);
}

static void note_sites_off(const struct tl_arena_view *view, uint32_t count) {
    const uint32_t *sites = tl_arena_piece(view, TL_PIECE_SITES_OFF);
    if (!off) off = tl_table_map(TL_MAX_SITES / 8);
    if (!sites || !off) return;
    for (; sites_seen < count; sites_seen++) {
        uint32_t site = sites[sites_seen] % TL_MAX_SITES;
        off[site / 64] |= 1ULL << site % 64;
    }
    tl_targets_forget();
    has_work = true;
}

/* First tail calls stop counting on those functions' exits, and only a while later do the exits go. */
void tl_budget_poll(void) {
    const struct tl_arena_view *view = tl_ring_arena();
    uint32_t count = view ? TL_MIN(atomic_load(&view->arena->sites_off_count), TL_MAX_SITES_OFF) : sites_seen;
    if (count == sites_seen && !has_work && (!count || areas_seen == tl_areas_applied)) return;
    uint64_t start = tl_ring_now();
    uint64_t signals = tl_modules_lock();
    bool works = (has_work || areas_seen != tl_areas_applied) && !tl_modules_are_unloading();
    if (works) {
        tl_areas_each(undo, NULL);
        areas_seen = tl_areas_applied;
        has_work = false;
    }
    if (view && sites_seen < count) note_sites_off(view, count);
    tl_modules_unlock(signals);
    if (works) tl_ring_write_pause(TL_PAUSE_HOOKING, start);
}
