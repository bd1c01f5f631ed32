#include "plan/undo.h"

#include <string.h>

enum { CACHE_LINE = 64 };

static bool is_one_store(const struct tl_edit *door) {
    return door->size <= TL_MAX_UNDO_SIZE && door->address % CACHE_LINE + door->size <= CACHE_LINE;
}

/* Whether it has overwritten an instruction that the original code branches to. */
static bool hides_target(const struct tl_edit *door, const struct tl_layout *layout) {
    TL_EACH (move, &layout->moves) {
        bool is_target = move->route == TL_ROUTE_CASE;
        uint64_t address = move->instruction.address;
        if (address <= door->address || address >= door->address + door->size) continue;
        TL_EACH (source, &layout->moves) is_target |= source->target == move - layout->moves.items;
        if (is_target) return true;
    }
    return false;
}

static void undo(struct tl_assembly *assembly, const struct tl_edit *door, uint32_t site) {
    struct tl_undo entry = {.place = door->address, .site = site, .size = door->size};
    memcpy(entry.bytes, door->before, door->size);
    TL_PUSH(&assembly->undos, entry);
}

/* Code that has been put back may branch to any hidden target, so those must be back first; and two doors
 * cannot both be first. */
void tl_plan_undo_doors(struct tl_assembly *assembly, const struct tl_layout *layout, size_t first_door,
                        uint32_t site) {
    const struct tl_edit *doors = assembly->doors.items;
    const struct tl_edit *first = NULL;
    for (size_t i = first_door; i < assembly->doors.count; i++) {
        if (!hides_target(&doors[i], layout)) continue;
        if (first || !is_one_store(&doors[i])) return;
        first = &doors[i];
    }
    if (first) undo(assembly, first, site);
    for (size_t i = first_door; i < assembly->doors.count; i++)
        if (&doors[i] != first && is_one_store(&doors[i])) undo(assembly, &doors[i], site);
}
