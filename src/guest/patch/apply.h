/* Changes this process's code, for the agent and for libtickline-profiler. It runs on a thread of the
 * program, perhaps within a probe, so it calls no library and uses no vector register. This file applies a
 * plan. */
#ifndef TL_GUEST_PATCH_APPLY_H
#define TL_GUEST_PATCH_APPLY_H

#include "core/protocol/plan.h"

#include <stdbool.h>
#include <stddef.h>

/* A plan's area, once mapped. */
struct tl_area {
    uint8_t *start;
    uint32_t size;
    uint32_t eh_frame_hdr_offset, watched_offset, watched_count, undo_offset, undo_count;
    uint32_t code_protection; /* the module's */
    uint32_t serial;          /* for whoever lists areas: one may take the very place of another */
};

/* Checks that the code at `bias` is what the plan expects, and maps the stubs. Returns 0 or a negative errno.
 */
int tl_patch_prepare(const struct tl_plan *plan, uintptr_t bias, void (*const routines[TL_ROUTINES])(void),
                     struct tl_area *area);
/* Leads the code into the stubs: all of it, or on failure none. If the program may have made its code
 * writable, that is found out, at a system call for each page, and left so. */
int tl_patch_commit(const struct tl_plan *plan, uintptr_t bias, const struct tl_area *area,
                    bool may_be_writable);
/* Puts the code back. With `keep_islands`, it is safe while other threads run it, if the plan was for running
 * code. */
int tl_patch_revert(const struct tl_plan *plan, uintptr_t bias, bool keep_islands, bool may_be_writable);
/* Switches off the hooks of these sites, for good. Safe while other threads run them. */
void tl_area_undo(const struct tl_area *area, uintptr_t bias, bool (*is_off)(uint32_t site));
/* Safe while other threads use the area. */
void tl_area_set_routines(const struct tl_area *area, void (*const routines[TL_ROUTINES])(void));
/* The edit as it is written to the code, with its jump aimed at its stub. */
struct tl_edit tl_edit_as_made(const struct tl_edit *edit, uintptr_t bias, const struct tl_area *area);
/* Call it only once no thread can reach the area. */
void tl_area_unmap(const struct tl_area *area);

/* The TL_TARGET_* for an address of the module's own; false if this area does not watch it. */
bool tl_area_target(const struct tl_area *area, uint64_t address, uint32_t *target);
/* The entry for such an address; NULL if this area does not watch it. */
const struct tl_watched *tl_area_watched(const struct tl_area *area, uint64_t address);

#endif
