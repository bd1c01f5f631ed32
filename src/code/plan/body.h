/* One function with its fragments, decoded along its control flow. */
#ifndef TL_CODE_PLAN_BODY_H
#define TL_CODE_PLAN_BODY_H

#include "code/plan/instruction.h"
#include "code/plan/survey.h"

#define TL_NO_STEP UINT32_MAX

enum tl_exit {
    TL_EXIT_NONE,
    TL_EXIT_RETURN,
    TL_EXIT_TAIL,     /* a direct jump to other code of the module */
    TL_EXIT_PLT,      /* or to a PLT entry */
    TL_EXIT_INDIRECT, /* an indirect jump that may be a tail call */
};

/* See tl_body_reroute_cases. */
enum tl_route_kind { TL_ROUTE_NONE, TL_ROUTE_DISPATCH, TL_ROUTE_CASE };

struct tl_step {
    struct tl_instruction instruction;
    uint64_t fall_through; /* if not 0, control falls through to the code there, as by a tail call */
    uint32_t target;       /* the step that it branches to */
    uint32_t first_source, next_source; /* the list of steps that branch to this one */
    uint8_t exit;                       /* enum tl_exit */
    bool pinned;                        /* control may come here from anywhere */
    bool is_only_case;                  /* pinned by nothing but the function's jump tables */
    uint8_t route;                      /* enum tl_route_kind */
};

struct tl_body {
    TL_ARRAY(struct tl_step) steps; /* by address */
    uint32_t entry;
    bool is_opaque; /* it computes jumps to places that cannot all be known */
};

/* Returns NULL, or why the function cannot be hooked. Reuses the body's memory. */
const char *tl_body_read(const struct tl_survey *survey, uint32_t function, struct tl_body *body);
/* Whether it is the routine through which glibc 2.41 and later make cancellable system calls. A signal
 * handler decides on cancellation by whether it has interrupted that code, so none of it may move. */
bool tl_is_cancellable_routine(const struct tl_survey *survey, uint32_t function);
/* A bare return that a jump table leads to has no room for even a hop. This frees such cases of the need for
 * one: the jumps through tables move too, and go straight to their copies. False if that is of no help. */
bool tl_body_reroute_cases(struct tl_body *body, bool *needed);

#endif
