/* Which functions a jump may end up in, through GOT slots and IFUNCs. */
#ifndef TL_CODE_PLAN_CALLEES_H
#define TL_CODE_PLAN_CALLEES_H

#include "code/plan/wishes.h"

struct tl_callee {
    struct tl_wish_list *list;
    uint32_t function;
};

struct tl_callees {
    TL_ARRAY(struct tl_callee) found;
    bool maybe_vdso, maybe_others;
};

/* Whether a call may take the place of a tail jump to the callee. */
bool tl_callee_is_plain(const struct tl_callee *callee, bool is_entered_at_start);

/* The functions whose addresses an IFUNC resolver takes. */
void tl_find_choices(struct tl_wish_list *list, uint32_t resolver, struct tl_callees *callees);
/* Every definition that the loader might put in the slot. */
void tl_find_slot_callees(const struct tl_process_wishes *process, struct tl_wish_list *list, uint64_t slot,
                          struct tl_callees *callees);
/* The function at an address, or the callees of the slot whose lazy binding begins there. */
void tl_find_callees(const struct tl_process_wishes *process, struct tl_wish_list *list, uint64_t address,
                     struct tl_callees *callees);

#endif
