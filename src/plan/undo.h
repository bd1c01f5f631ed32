/* How a function's hook can be switched off for good while threads run it. */
#ifndef TL_PLAN_UNDO_H
#define TL_PLAN_UNDO_H

#include "plan/assembly.h"
#include "plan/layout.h"

/* Its probes are skipped in any case. This adds the doors that can be put back too, in a safe order. They are
 * the assembly's from `first_door` on. */
void tl_plan_undo_doors(struct tl_assembly *assembly, const struct tl_layout *layout, size_t first_door,
                        uint32_t site);

#endif
