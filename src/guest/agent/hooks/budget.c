#include "guest/agent/hooks/budget.h"

#include "core/base/compiler.h"
#include "core/format/tick/span_encoder.h"
#include "core/ring/pieces.h"
#include "core/ring/writer.h"
#include "guest/agent/hooks/areas.h"
#include "guest/agent/hooks/sites_off.h"
#include "guest/agent/hooks/target_cache.h"
#include "guest/agent/process/module_table.h"

static uint32_t sites_seen, areas_seen;
static bool has_work;

static void undo(void *context, const struct tl_area *area, uintptr_t bias) {
    (void)context;
    tl_area_undo(area, bias, tl_site_is_off);
}

static void note_sites_off(const struct tl_arena_view *view, uint32_t count) {
    const uint32_t *sites = tl_arena_piece(view, TL_PIECE_SITES_OFF);
    if (!sites || !tl_sites_off_add(sites + sites_seen, count - sites_seen)) return;
    sites_seen = count;
    tl_targets_forget();
    has_work = true;
}

/* A hook goes in two steps. One call makes tail calls stop relying on the function's exit probes, and a later
 * call removes the probes. */
void tl_budget_poll(void) {
    const struct tl_arena_view *view = tl_ring_arena();
    uint32_t count = view ? TL_MIN(atomic_load(&view->arena->sites_off_count), TL_MAX_SITES_OFF) : sites_seen;
    if (count == sites_seen && !has_work && (!count || areas_seen == tl_areas_applied)) return;
    uint64_t start = tl_ring_now();
    uint64_t signals = tl_modules_lock();
    bool works = (has_work || areas_seen != tl_areas_applied) && !tl_modules.is_unloading;
    if (works) {
        tl_areas_each(undo, NULL);
        areas_seen = tl_areas_applied;
        has_work = false;
    }
    if (view && sites_seen < count) note_sites_off(view, count);
    tl_modules_unlock(signals);
    if (works) tl_ring_write_pause(TL_PAUSE_HOOKING, start);
}
