#include "code/plan/undo.h"

#include <string.h>

enum { CACHE_LINE = 64 };

static bool is_one_store(const struct tl_edit *patch_point) {
    return patch_point->size <= TL_MAX_UNDO_SIZE &&
           patch_point->address % CACHE_LINE + patch_point->size <= CACHE_LINE;
}

/* Whether it has overwritten an instruction that the original code branches to. */
static bool hides_target(const struct tl_edit *patch_point, const struct tl_layout *layout) {
    TL_EACH (move, &layout->moves) {
        bool is_target = move->route == TL_ROUTE_CASE;
        uint64_t address = move->instruction.address;
        if (address <= patch_point->address || address >= patch_point->address + patch_point->size) continue;
        TL_EACH (source, &layout->moves) is_target |= source->target == move - layout->moves.items;
        if (is_target) return true;
    }
    return false;
}

static void undo(struct tl_assembly *assembly, const struct tl_edit *patch_point, uint32_t site) {
    struct tl_undo entry = {.place = patch_point->address, .site = site, .size = patch_point->size};
    memcpy(entry.bytes, patch_point->before, patch_point->size);
    TL_PUSH(&assembly->undos, entry);
}

/* Code that has been put back may branch to any hidden target, so those must be back first; and two patch
 * points cannot both be first. */
void tl_plan_undo_patch_points(struct tl_assembly *assembly, const struct tl_layout *layout,
                               size_t first_patch_point, uint32_t site) {
    const struct tl_edit *patch_points = assembly->patch_points.items;
    const struct tl_edit *first = NULL;
    for (size_t i = first_patch_point; i < assembly->patch_points.count; i++) {
        if (!hides_target(&patch_points[i], layout)) continue;
        if (first || !is_one_store(&patch_points[i])) return;
        first = &patch_points[i];
    }
    if (first) undo(assembly, first, site);
    for (size_t i = first_patch_point; i < assembly->patch_points.count; i++)
        if (&patch_points[i] != first && is_one_store(&patch_points[i]))
            undo(assembly, &patch_points[i], site);
}
