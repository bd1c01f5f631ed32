/* Finds room for the jumps that hops lead to. */
#include "code/plan/layout.h"

#include "core/base/compiler.h"

enum { DONOR_SIZE = 2 * TL_JUMP_SIZE };

/* Leaves in `donor` a run of instructions from that step on that nothing else leads into. */
static bool read_donor(const struct tl_space *space, const struct tl_body *body, const struct tl_step *first,
                       struct tl_layout *donor) {
    donor->moves.count = 0;
    uint64_t start = first->instruction.address;
    for (const struct tl_step *step = first; step < body->steps.items + body->steps.count; step++) {
        const struct tl_instruction *instruction = &step->instruction;
        if (!instruction->movable || instruction->flow == TL_FLOW_CALL ||
            instruction->flow == TL_FLOW_INDIRECT || step->exit || step->fall_through ||
            step->target == body->entry ||
            (step != first && (step->pinned || step->first_source != TL_NO_STEP)) ||
            tl_space_is_taken(space, instruction->address, instruction->size))
            return false;
        TL_PUSH(&donor->moves, (struct tl_move){.instruction = *instruction, .target = TL_NO_STEP});
        if (tl_end_of(instruction) >= start + DONOR_SIZE) return true;
        if (!tl_goes_on(instruction)) return false;
    }
    return false;
}

static void take_donor(struct tl_space *space, struct tl_layout *donor) {
    struct tl_move *first = donor->moves.items;
    uint64_t start = first->instruction.address;
    uint64_t size = tl_end_of(&TL_LAST(&donor->moves).instruction) - start;
    first->patch_point = TL_PATCH_POINT_JUMP;
    first->patch_point_size = TL_JUMP_SIZE;
    tl_space_take(space, start, size);
    tl_space_spare(space, start + TL_JUMP_SIZE, size - TL_JUMP_SIZE);
}

/* Whether it takes instructions that the function would need if it were hooked later. */
static bool is_costly(const struct tl_body *body, const struct tl_step *first,
                      const struct tl_layout *donor) {
    uint64_t end = tl_end_of(&TL_LAST(&donor->moves).instruction);
    for (const struct tl_step *step = first; step < body->steps.items + body->steps.count; step++) {
        if (step->instruction.address >= end + TL_JUMP_SIZE - 1) break;
        if (step->exit || step->fall_through) return true;
    }
    return first->instruction.address - body->steps.items[body->entry].instruction.address < TL_JUMP_SIZE;
}

static bool find_donor_in(struct tl_space *space, uint32_t function, uint64_t patch_point, bool at_any_cost,
                          struct tl_layout *donor) {
    const struct tl_survey *survey = space->survey;
    if (survey->surveyed[function].is_fragment) function = survey->surveyed[function].owner;
    if (function == TL_NO_FUNCTION || survey->functions->items[function].is_signal_frame) return false;
    struct tl_body body = {0};
    bool found = false;
    if (tl_body_read(survey, function, &body) || body.is_opaque) body.steps.count = 0;
    TL_EACH (step, &body.steps) {
        bool in_reach =
            step->instruction.address - (patch_point - TL_HOP_REACH) < 2 * TL_HOP_REACH - TL_JUMP_SIZE;
        if (!found && in_reach)
            found = read_donor(space, &body, step, donor) && (at_any_cost || !is_costly(&body, step, donor));
    }
    TL_RELEASE(&body.steps);
    return found;
}

static bool add_donor(struct tl_space *space, uint64_t patch_point, bool at_any_cost, tl_layouts *donors) {
    struct tl_layout donor = {0};
    for (uint64_t at = patch_point - TL_MIN(patch_point, TL_HOP_REACH); at < patch_point + TL_HOP_REACH;
         at++) {
        uint32_t function = tl_function_index(space->survey->module, at);
        if (function == TL_NO_FUNCTION) continue;
        if (find_donor_in(space, function, patch_point, at_any_cost, &donor)) {
            take_donor(space, &donor);
            TL_PUSH(donors, donor);
            return true;
        }
        at = space->survey->functions->items[function].end - 1;
    }
    TL_RELEASE(&donor.moves);
    return false;
}

static void give_up(struct tl_space *space, struct tl_layout *layout) {
    TL_EACH (move, &layout->moves)
        tl_space_give_back(space, move->instruction.address,
                           TL_MAX(move->instruction.size, move->patch_point_size));
    TL_RELEASE(&layout->moves);
}

bool tl_layout_find_islands(struct tl_space *space, struct tl_layout *layout, tl_layouts *donors) {
    TL_EACH (move, &layout->moves) {
        if (move->patch_point != TL_PATCH_POINT_HOP) continue;
        uint64_t patch_point = move->instruction.address;
        while (!(move->island = tl_space_find_island(space, patch_point))) {
            if (!space->running &&
                (add_donor(space, patch_point, false, donors) || add_donor(space, patch_point, true, donors)))
                continue;
            give_up(space, layout);
            return false;
        }
        tl_space_take(space, move->island, TL_JUMP_SIZE);
    }
    return true;
}
