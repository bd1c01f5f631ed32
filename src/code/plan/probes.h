/* Which events a function's stub records, and where. */
#ifndef TL_CODE_PLAN_PROBES_H
#define TL_CODE_PLAN_PROBES_H

#include "code/plan/planner.h"
#include "code/plan/stubs.h"

struct tl_probed_function {
    const struct tl_planner *planner;
    const struct tl_patch_state *state; /* with every function of the plan dealt with */
    struct tl_wish wish;
    bool undoable;
};

/* Sets `needed` for each step that must move. */
void tl_probes_need(const struct tl_probed_function *function, const struct tl_body *body, bool *needed);
/* Borrows `function`. */
struct tl_probe_source tl_probes_of(const struct tl_probed_function *function);

#endif
