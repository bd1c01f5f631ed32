/* The planner decodes a module's functions and decides how to patch them; it changes no process. It runs on
 * one thread at a time: the recorder's planning thread, or in libtickline-profiler the thread that holds the
 * engine's lock. */
#ifndef TL_CODE_PLAN_PLANNER_H
#define TL_CODE_PLAN_PLANNER_H

#include "code/plan/choices.h"
#include "code/plan/patch_state.h"

/* A wish says what a plan is to do with one function. The planner may refuse it. */
struct tl_wish {
    uint32_t function;
    uint32_t site;      /* hook it under this number; or 0 */
    uint8_t intercept;  /* enum tl_intercept */
    bool follow;        /* watch its exits, as a tail call leads there */
    bool entry_only;    /* something else watches its exits */
    bool switches;      /* it switches between coroutines */
    bool has_landing;   /* it ends an exception or a longjmp */
    bool allocates;     /* a meter counts its calls; needs `follow` */
    bool keeps_return;  /* its switch jumps to a function, which is to return in its place */
    bool watches_calls; /* it makes system calls that the agent watches */
    uint32_t coroutine; /* the intercept of a function that runs one: see
                           core/protocol/coroutine_intercepts.h; or 0 */
};

struct tl_planner {
    struct tl_module *module;  /* borrowed */
    struct tl_survey *survey;  /* made when first needed */
    struct tl_choices choices; /* likewise */
    bool has_landings;
    struct tl_map landings; /* likewise: an event for the address of each jump that tl_each_landing gives */
    struct tl_map system_calls; /* see system_calls.h */
};

struct tl_planner *tl_planner_new(struct tl_module *module);
void tl_planner_free(struct tl_planner *planner);
const struct tl_survey *tl_planner_survey(struct tl_planner *planner);
const struct tl_map *tl_planner_landings(struct tl_planner *planner);
const struct tl_choices *tl_planner_choices(struct tl_planner *planner);

struct tl_plan_request {
    const struct tl_patch_state *earlier; /* or NULL */
    const struct tl_wish *wishes; /* one a function, and none for those that `earlier` has dealt with */
    size_t wish_count;
    bool running;
    bool undoable;  /* each hook can be switched off by itself while threads run */
    bool is_alone;  /* it is running, but its only thread waits for the plan, at a tail call */
    bool is_walked; /* the agent walks stacks through the module */
};

struct tl_patch_state *tl_planner_plan(struct tl_planner *planner, const struct tl_plan_request *request);

#endif
