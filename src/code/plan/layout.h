/* Decides which of a function's instructions move to its stub.
 *
 * Those that need a probe must. A patch point is a moved instruction that control can still reach at its old
 * place, and needs room there for a jump: so its neighbours move too, or whatever leads to it, or it hops. A
 * hop is a short jump to an island, which is a full jump in spare bytes nearby. */
#ifndef TL_CODE_PLAN_LAYOUT_H
#define TL_CODE_PLAN_LAYOUT_H

#include "code/plan/body.h"
#include "code/plan/space.h"

enum tl_patch_point_kind {
    TL_PATCH_POINT_NONE,
    TL_PATCH_POINT_JUMP,
    TL_PATCH_POINT_HOP,
    /* The moved run ends in a call. The patch point is a call that ends where that did, so that the processor
     * still foresees the return. */
    TL_PATCH_POINT_CALL,
};

struct tl_move {
    struct tl_instruction instruction;
    uint64_t fall_through; /* as in struct tl_step */
    uint32_t target;       /* the move that it branches to, or TL_NO_STEP */
    uint8_t exit;          /* enum tl_exit */
    uint8_t route;         /* enum tl_route_kind */
    uint8_t patch_point;   /* enum tl_patch_point_kind */
    uint8_t patch_point_size;
    bool is_entry;
    uint64_t island;
};

/* The tail jump that falling through the function's end, after this move, amounts to. */
static inline struct tl_move tl_fall_through_of(const struct tl_move *move) {
    struct tl_instruction jump = {.address = move->instruction.address,
                                  .target = move->fall_through,
                                  .flow = TL_FLOW_JUMP,
                                  .is_direct = true};
    return (struct tl_move){jump, .target = TL_NO_STEP, .exit = TL_EXIT_TAIL};
}

/* The place just after the move, for code that runs once the move's instruction has. */
static inline struct tl_move tl_place_after(const struct tl_move *move) {
    const struct tl_instruction *last = &move->instruction;
    return (struct tl_move){{.address = tl_end_of(last), .bytes = last->bytes + last->size},
                            .target = TL_NO_STEP};
}

struct tl_layout {
    TL_ARRAY(struct tl_move) moves; /* by address */
};

typedef TL_ARRAY(struct tl_layout) tl_layouts;

struct tl_layout_request {
    const struct tl_body *body;
    const bool *needed; /* for each step */
    bool may_hop;
    /* A computed jump into the middle of a run of instructions may then pass a probe by, and leave its call
     * unfinished. The code there stays whole. */
    bool may_miss_labels;
};

/* On success takes the space, and leaves the islands of hops to be found. */
bool tl_layout_solve(struct tl_space *space, const struct tl_layout_request *request,
                     struct tl_layout *layout);

/* Finds an island for each hop. May add a donor for that: plain instructions nearby that move just to make
 * room. On failure gives the layout up. */
bool tl_layout_find_islands(struct tl_space *space, struct tl_layout *layout, tl_layouts *donors);

#endif
