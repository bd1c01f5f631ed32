/* How a function's hook can be switched off for good while threads run it. */
#ifndef TL_CODE_PLAN_UNDO_H
#define TL_CODE_PLAN_UNDO_H

#include "code/plan/assembly.h"
#include "code/plan/layout.h"

/* A hook that is switched off has its probes skipped in any case. This adds the patch points that can be put
 * back too, in a safe order. They are the assembly's from `first_patch_point` on. */
void tl_plan_undo_patch_points(struct tl_assembly *assembly, const struct tl_layout *layout,
                               size_t first_patch_point, uint32_t site);

#endif
