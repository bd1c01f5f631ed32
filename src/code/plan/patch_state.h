/* What the plans so far have done to a module. */
#ifndef TL_CODE_PLAN_PATCH_STATE_H
#define TL_CODE_PLAN_PATCH_STATE_H

#include "code/plan/space.h"
#include "core/protocol/plan.h"

struct tl_refusal {
    uint32_t function;
    const char *reason; /* static */
};

/* The module after some plans. It never changes, so any number of processes can be in it. */
struct tl_patch_state {
    const struct tl_patch_state *earlier;
    struct tl_plan *plan; /* the one that leads here from `earlier` */
    struct tl_claims claims;
    struct tl_map targets;    /* one more than the TL_TARGET_* of each function that the plan dealt with */
    struct tl_map faults;     /* for those that are lost, why: a static string */
    TL_ARRAY(uint32_t) leaky; /* hooked functions in which a computed jump may pass an exit's probe by */
    TL_ARRAY(struct tl_refusal) refusals; /* of wishes for a hook or an intercept */
};

void tl_patch_state_free(struct tl_patch_state *state);
/* The TL_TARGET_* for a tail jump to the function; false if no plan has dealt with it. */
bool tl_patch_state_target(const struct tl_patch_state *state, uint32_t function, uint32_t *target);
/* Why the function is lost, if a plan has tried it; else NULL. */
const char *tl_patch_state_fault(const struct tl_patch_state *state, uint32_t function);

#endif
