/* The wishes for one module: what the next plan is to do with each of its functions. */
#ifndef TL_CODE_PLAN_WISH_LIST_H
#define TL_CODE_PLAN_WISH_LIST_H

#include "code/plan/planner.h"

typedef TL_ARRAY(struct tl_wish) tl_wishes;

/* For one module of the process. */
struct tl_wish_list {
    struct tl_planner *planner;         /* NULL if the module cannot be read */
    const struct tl_patch_state *state; /* NULL if nothing is applied yet */
    tl_wishes wishes;
    struct tl_map places; /* one more than each function's index in `wishes` */
    struct tl_map met;    /* the functions that were wished for, but that an earlier plan has dealt with */
    size_t followed;      /* how many of them have had their tail calls followed */
};

struct tl_process_wishes {
    struct tl_wish_list *lists;
    size_t count;
};

/* NULL if an earlier plan has dealt with the function. Valid until the next call. */
struct tl_wish *tl_wish_for(struct tl_wish_list *list, uint32_t function);
void tl_wish_list_release(struct tl_wish_list *list);

#endif
