/* Works out what is wanted of each function of a process: the user's hooks, what the guest needs for itself,
 * and the functions that tail calls lead to from those. */
#ifndef TL_CODE_PLAN_WISHES_H
#define TL_CODE_PLAN_WISHES_H

#include "code/plan/wish_list.h"
#include "code/symbols/pattern.h"

/* Whether wildcards should pass the function by: it is our libraries' own, or nothing calls it. */
bool tl_is_no_function(struct tl_planner *planner, uint32_t function);
/* Hooks the matches. `site_for` gives the number for each, which for an IFUNC goes to its choices. */
void tl_wish_matches(struct tl_wish_list *list, const struct tl_matches *matches,
                     uint32_t (*site_for)(void *context, const struct tl_match *match), void *context);
/* Wishes for the module's context switches, landings and intercepts. Unless `for_agent`, the only intercepts
 * are the unwinder's. */
void tl_wish_support(struct tl_wish_list *list, bool for_agent);
/* The part of tl_wish_support that is about unwinders, in unwinders.c. */
void tl_wish_unwinders(struct tl_wish_list *list);
/* Wishes for the allocating functions that the module defines to be counted. */
void tl_wish_allocation_counts(struct tl_wish_list *list);
/* Follows the function that a jump to this address of the module ends up in. */
void tl_wish_target(const struct tl_process_wishes *process, struct tl_wish_list *list, uint64_t address);
void tl_wish_tail_calls(const struct tl_process_wishes *process);

struct tl_tail_outcome {
    uint32_t target;           /* TL_TARGET_*; the rest is for TL_TARGET_LOST */
    bool may_be_called;        /* the guest may call the code in place of the jump, and so see it return */
    struct tl_wish_list *list; /* of a function that is to blame, or NULL */
    uint32_t function;
};

/* What comes of such a jump, once each list's state is that of its plan. */
struct tl_tail_outcome tl_wished_outcome(const struct tl_process_wishes *process, struct tl_wish_list *list,
                                         uint64_t address);
/* Just the `target` of that outcome. */
uint32_t tl_wished_target(const struct tl_process_wishes *process, struct tl_wish_list *list,
                          uint64_t address);

#endif
