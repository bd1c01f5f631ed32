/* What probes ask of the engine. It takes no lock. */
#include "guest/profiler/live.h"

enum { KNOWN_TARGETS = 1024 };

struct tl_live tl_live;

struct tl_live_function *_Atomic *_Atomic tl_site_groups[TL_MAX_SITES / TL_SITE_GROUP];
static _Atomic uint64_t known_targets[KNOWN_TARGETS];

void tl_live_give_site(struct tl_live_function *function, uint32_t site) {
    if (!tl_site_groups[site / TL_SITE_GROUP])
        tl_site_groups[site / TL_SITE_GROUP] = tl_alloc(TL_SITE_GROUP, sizeof(void *));
    function->site = site;
    tl_site_groups[site / TL_SITE_GROUP][site % TL_SITE_GROUP] = function;
}

const struct tl_area *tl_engine_area_at(uintptr_t address) {
    for (const struct tl_live_plan *plan = tl_live.plans; plan; plan = plan->next)
        if (address - (uintptr_t)plan->area.start < plan->area.size) return &plan->area;
    return NULL;
}

static _Atomic uint64_t *slot_of(uint64_t target) {
    return &known_targets[target * 0x9e3779b97f4a7c15 >> 32 & (KNOWN_TARGETS - 1)];
}

void tl_live_remember(uint64_t target) {
    *slot_of(target) = target;
}

void tl_live_forget(void) {
    for (size_t i = 0; i < KNOWN_TARGETS; i++)
        atomic_store_explicit(&known_targets[i], 0, memory_order_relaxed);
}

bool tl_engine_watches(uint64_t target) {
    if (*slot_of(target) == target) return true;
    for (const struct tl_live_plan *plan = tl_live.plans; plan; plan = plan->next) {
        uint32_t kind = TL_TARGET_LOST;
        if (!plan->is_applied || !tl_area_target(&plan->area, target - plan->module->bias, &kind)) continue;
        tl_live_remember(target);
        return true;
    }
    return false;
}
