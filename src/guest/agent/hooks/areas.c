#include "guest/agent/hooks/areas.h"

#include "guest/agent/hooks/guard.h"
#include "guest/agent/hooks/routines.h"
#include "guest/agent/hooks/sites_off.h"
#include "guest/agent/process/loader.h"
#include "guest/patch/bare.h"
#include "guest/patch/tap.h"

#include <errno.h>
#include <stdatomic.h>

static struct entry {
    const void *_Atomic owner; /* NULL in a free one; set last */
    atomic_bool committed;
    uintptr_t bias;
    struct tl_area area;
    struct tl_plan *plan; /* up to its last edit; only in an injected agent */
} entries[TL_MAX_AREAS];

static _Atomic uint32_t entry_count;
_Atomic uint32_t tl_areas_applied;
static bool is_staging;

static void (*const own_routines[TL_ROUTINES])(void) = {
    [TL_ROUTINE_EVENT] = tl_routine_event,
    [TL_ROUTINE_TAIL] = tl_routine_tail,
    [TL_ROUTINE_TAIL_PENDING] = tl_routine_tail_pending,
    [TL_ROUTINE_IF_PENDING] = tl_routine_if_pending,
    [TL_ROUTINE_INDIRECT] = tl_routine_indirect,
    [TL_ROUTINE_INDIRECT_IF_PENDING] = tl_routine_indirect_if_pending,
    [TL_ROUTINE_INTERCEPT] = tl_routine_intercept,
    [TL_ROUTINE_SYSTEM_CALL] = tl_routine_system_call,
};

static void (*const *routines)(void) = own_routines;

static struct entry *free_entry(void) {
    struct entry *entry = entries;
    while (entry < entries + entry_count && entry->owner) entry++;
    return entry < entries + TL_MAX_AREAS ? entry : NULL;
}

static void publish(struct entry *entry, const void *owner) {
    entry->owner = owner;
    if (entry == entries + entry_count) entry_count++;
}

static size_t kept_size(const struct tl_plan *plan) {
    return (size_t)((const char *)tl_plan_fixups(plan) - (const char *)plan);
}

static bool keep_plan(struct entry *entry, const struct tl_plan *plan) {
    entry->plan = tl_pages_map(kept_size(plan));
    if (entry->plan) __builtin_memcpy(entry->plan, plan, kept_size(plan));
    return entry->plan;
}

static void drop_plan(struct entry *entry) {
    if (entry->plan) tl_pages_unmap(entry->plan, kept_size(entry->plan));
    entry->plan = NULL;
}

static void remove_entry(struct entry *entry) {
    drop_plan(entry);
    entry->committed = false;
    entry->owner = NULL;
    tl_area_unmap(&entry->area);
}

static int commit(struct entry *entry, const struct tl_plan *plan, bool may_be_writable) {
    int result = tl_patch_commit(plan, entry->bias, &entry->area, may_be_writable);
    entry->area.serial = ++tl_areas_applied;
    entry->committed = !result;
    if (result) remove_entry(entry);
    return result;
}

int tl_areas_apply(const void *owner, const struct tl_plan *plan, uintptr_t bias, uintptr_t *start) {
    struct entry *entry = free_entry();
    if (!entry) return -ENOSPC;
    int result =
        tl_patch_prepare(plan, bias, tl_agent_is_injected() ? tl_guard_routines : routines, &entry->area);
    if (result) return result;
    entry->bias = bias;
    *start = (uintptr_t)entry->area.start;
    publish(entry, owner);
    if (tl_agent_is_injected() && !keep_plan(entry, plan)) {
        remove_entry(entry);
        return -ENOMEM;
    }
    return is_staging ? 0 : commit(entry, plan, plan->running);
}

void tl_areas_begin_staging(void) {
    is_staging = true;
}

bool tl_areas_is_staging(void) {
    return is_staging;
}

int tl_areas_commit(const void *owner, bool may_be_writable) {
    is_staging = false;
    for (struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (entry->owner == owner) return commit(entry, entry->plan, may_be_writable);
    return 0;
}

/* The order is of no account, as no two plans change the same byte. */
int tl_areas_revert(bool may_be_writable) {
    for (struct entry *entry = entries; entry < entries + entry_count; entry++) {
        int result = entry->committed ? tl_patch_revert(entry->plan, entry->bias, false, may_be_writable) : 0;
        if (result) return result;
        entry->committed = false;
        drop_plan(entry);
    }
    return 0;
}

uint32_t tl_areas_list(const void *owner, uint32_t state, struct tl_listed_area *areas) {
    uint32_t count = 0;
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (entry->owner == owner)
            areas[count++] = (struct tl_listed_area){(uintptr_t)entry->area.start, entry->area.size,
                                                     entry->bias, (uintptr_t)entry->plan, state};
    return count;
}

int tl_areas_adopt(const struct tl_area *area) {
    struct entry *entry = free_entry();
    if (!entry) return -ENOSPC;
    entry->area = *area;
    publish(entry, area);
    return 0;
}

void tl_areas_tap(bool tapped) {
    routines = tapped ? tl_tap_routines : own_routines;
    for (int i = 0; i < TL_ROUTINES; i++) tl_guarded_routines[i] = routines[i];
    for (const struct entry *entry = entries; !tl_agent_is_injected() && entry < entries + entry_count;
         entry++)
        if (entry->committed) tl_area_set_routines(&entry->area, routines);
}

void tl_areas_each(void (*visit)(void *context, const struct tl_area *area, uintptr_t bias), void *context) {
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (entry->committed) visit(context, &entry->area, entry->bias);
}

void tl_areas_remove(const void *owner) {
    for (struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (entry->owner == owner) remove_entry(entry);
}

bool tl_areas_target(const void *owner, uint64_t address, uint32_t *target) {
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
        if (!entry->committed || entry->owner != owner || !tl_area_target(&entry->area, address, target))
            continue;
        bool is_watched = *target == TL_TARGET_HOOKED || *target == TL_TARGET_FOLLOWED;
        if (is_watched && tl_site_is_off(tl_area_watched(&entry->area, address)->site))
            *target = TL_TARGET_LOST;
        return true;
    }
    return false;
}

const struct tl_area *tl_areas_find(uintptr_t address) {
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (entry->owner && address - (uintptr_t)entry->area.start < entry->area.size) return &entry->area;
    return NULL;
}
