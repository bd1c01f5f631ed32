#include "code/plan/layout.h"

#include "core/base/compiler.h"

enum { CACHE_LINE = 64, MAX_SOURCES = 32, MAX_CHOICES = 24, MAX_TRIES = 400 };

enum state { STAYS, MOVES, HOPS };

struct search {
    struct tl_space *space;
    const struct tl_step *steps;
    uint32_t count, entry;
    bool is_opaque, may_hop, may_miss_labels;
    uint8_t *states;
    TL_ARRAY(uint32_t) trail; /* the moved steps, in the order chosen */
    unsigned tries;
};

static const struct tl_instruction *instruction_of(const struct search *search, uint32_t step) {
    return &search->steps[step].instruction;
}

static bool is_fallen_into(const struct search *search, uint32_t step) {
    return step && tl_goes_on(instruction_of(search, step - 1)) &&
           tl_end_of(instruction_of(search, step - 1)) == instruction_of(search, step)->address;
}

static bool has_source_that_stays(const struct search *search, uint32_t step) {
    for (uint32_t at = search->steps[step].first_source; at != TL_NO_STEP; at = search->steps[at].next_source)
        if (!search->states[at]) return true;
    return false;
}

/* Whether a computed jump may lead to this step. Labels do not lie within prologues or epilogues. */
static bool may_be_label(const struct search *search, uint32_t step) {
    if (!search->is_opaque) return false;
    if (!is_fallen_into(search, step)) return true;
    if (instruction_of(search, step - 1)->is_pop) return false;
    for (uint32_t at = step; at >= search->entry && at < search->count && at < search->entry + 8; at++)
        if (instruction_of(search, at)->is_push) return false;
    return true;
}

static bool is_pinned(const struct search *search, uint32_t step) {
    return TL_JUMP_FITS_ANYWHERE || search->steps[step].pinned ||
           (may_be_label(search, step) && !(search->may_miss_labels && is_fallen_into(search, step)));
}

static bool is_patch_point(const struct search *search, uint32_t step) {
    return search->states[step] && (is_pinned(search, step) || has_source_that_stays(search, step) ||
                                    (is_fallen_into(search, step) && !search->states[step - 1]));
}

/* Whether no thread and no unknown jump can be at this step. */
static bool may_overwrite(const struct search *search, uint32_t step) {
    return !search->space->running && !may_be_label(search, step);
}

struct room {
    uint64_t size;
    uint32_t last;     /* the last step that it covers */
    uint32_t obstacle; /* the step right after it, or TL_NO_STEP */
};

static struct room room_at(const struct search *search, uint32_t patch_point) {
    uint64_t start = instruction_of(search, patch_point)->address;
    struct room room = {.last = patch_point, .obstacle = TL_NO_STEP};
    for (;; room.last++) {
        const struct tl_instruction *last = instruction_of(search, room.last);
        uint64_t end = tl_end_of(last);
        if (!tl_goes_on(last)) end += tl_space_padding(search->space, end, TL_JUMP_SIZE);
        room.size = end - start;
        uint32_t next = room.last + 1;
        if (room.size >= TL_JUMP_SIZE || next == search->count ||
            instruction_of(search, next)->address != end || !may_overwrite(search, next))
            break;
        if (search->states[next] && !is_patch_point(search, next)) continue;
        room.obstacle = next;
        break;
    }
    if (search->space->running) room.size = TL_MIN(room.size, CACHE_LINE - start % CACHE_LINE);
    return room;
}

static bool move(struct search *search, uint32_t step, bool even_a_call) {
    const struct tl_instruction *instruction = instruction_of(search, step);
    if (search->states[step]) return true;
    if (!instruction->movable || (instruction->flow == TL_FLOW_CALL && !even_a_call) ||
        tl_space_is_taken(search->space, instruction->address, instruction->size))
        return false;
    search->states[step] = MOVES;
    TL_PUSH(&search->trail, step);
    return true;
}

/* Moves all that leads to a step, so that it needs no patch point. */
static bool shut(struct search *search, uint32_t step) {
    if (is_pinned(search, step)) return false;
    unsigned sources = 0;
    for (uint32_t at = search->steps[step].first_source; at != TL_NO_STEP; at = search->steps[at].next_source)
        if (!search->states[at] && (++sources > MAX_SOURCES || !move(search, at, false))) return false;
    return !is_fallen_into(search, step) || move(search, step - 1, false);
}

enum remedy { WIDEN_FREELY, SHUT, WIDEN, HOP, MOVE_CALL, REMEDIES };

static bool apply(struct search *search, enum remedy remedy, uint32_t patch_point, struct room room) {
    uint32_t obstacle = room.obstacle;
    switch (remedy) {
    case SHUT: return shut(search, patch_point);
    case HOP:
        /* Running code has no donors, so the island must be there already. */
        if (!search->may_hop || room.size < TL_HOP_SIZE ||
            (search->space->running &&
             !tl_space_find_island(search->space, instruction_of(search, patch_point)->address)))
            return false;
        search->states[patch_point] = HOPS;
        return true;
    case MOVE_CALL:
        return patch_point == search->entry && obstacle != TL_NO_STEP &&
               instruction_of(search, obstacle)->flow == TL_FLOW_CALL && move(search, obstacle, true) &&
               shut(search, obstacle);
    default:
        return obstacle != TL_NO_STEP && has_source_that_stays(search, obstacle) == (remedy == WIDEN) &&
               move(search, obstacle, false) && shut(search, obstacle);
    }
}

/* Gives every patch point from that place in the trail on its room. Moving more never takes room from an
 * earlier one. */
static bool settle(struct search *search, size_t from, unsigned choices) {
    for (; from < search->trail.count; from++) {
        uint32_t patch_point = search->trail.items[from];
        if (search->states[patch_point] == HOPS || !is_patch_point(search, patch_point)) continue;
        struct room room = room_at(search, patch_point);
        if (room.size >= TL_JUMP_SIZE) continue;
        size_t mark = search->trail.count;
        for (enum remedy remedy = 0; remedy < REMEDIES && choices && search->tries; remedy++) {
            if (apply(search, remedy, patch_point, room) && search->tries-- &&
                settle(search, from, choices - (remedy != HOP && mark + 1 >= search->trail.count)))
                return true;
            search->states[patch_point] = MOVES;
            while (search->trail.count > mark)
                search->states[search->trail.items[--search->trail.count]] = STAYS;
        }
        return false;
    }
    return true;
}

static void choose_patch_point(const struct search *search, uint32_t step, struct tl_move *move) {
    struct room room = room_at(search, step);
    const struct tl_instruction *last = instruction_of(search, room.last);
    bool fits = room.size >= TL_JUMP_SIZE;
    move->patch_point = fits ? TL_PATCH_POINT_JUMP : TL_PATCH_POINT_HOP;
    move->patch_point_size = fits ? TL_JUMP_SIZE : TL_HOP_SIZE;
    if (fits && last->flow == TL_FLOW_CALL && !search->space->running) {
        move->patch_point = TL_PATCH_POINT_CALL;
        move->patch_point_size = (uint8_t)room.size;
    }
}

static void write_layout(const struct search *search, struct tl_layout *layout) {
    uint32_t *numbers = tl_alloc(search->count, sizeof *numbers);
    for (uint32_t step = 0, next = 0; step < search->count; step++)
        numbers[step] = search->states[step] ? next++ : TL_NO_STEP;
    layout->moves.items = tl_alloc(search->trail.count + 1, sizeof *layout->moves.items);
    layout->moves.capacity = search->trail.count + 1;
    for (uint32_t i = 0; i < search->count; i++) {
        const struct tl_step *step = &search->steps[i];
        if (!search->states[i]) continue;
        struct tl_move move = {.instruction = step->instruction,
                               .fall_through = step->fall_through,
                               .exit = step->exit,
                               .route = step->route,
                               .is_entry = i == search->entry};
        move.target = step->target == TL_NO_STEP ? TL_NO_STEP : numbers[step->target];
        if (is_patch_point(search, i)) choose_patch_point(search, i, &move);
        TL_PUSH(&layout->moves, move);
    }
    tl_free(numbers);
}

static void take_space(const struct search *search, const struct tl_layout *layout) {
    TL_EACH (move, &layout->moves) {
        tl_space_take(search->space, move->instruction.address, move->instruction.size);
        if (!search->space->running && !search->space->keeps_moved_code && !search->is_opaque)
            tl_space_spare(search->space, move->instruction.address, move->instruction.size);
    }
    TL_EACH (move, &layout->moves)
        tl_space_take(search->space, move->instruction.address, move->patch_point_size);
}

bool tl_layout_solve(struct tl_space *space, const struct tl_layout_request *request,
                     struct tl_layout *layout) {
    const struct tl_body *body = request->body;
    struct search search = {space,
                            body->steps.items,
                            (uint32_t)body->steps.count,
                            body->entry,
                            body->is_opaque,
                            request->may_hop,
                            request->may_miss_labels,
                            .states = tl_alloc(body->steps.count, 1)};
    bool solved = true;
    for (uint32_t step = 0; solved && step < search.count; step++) {
        size_t from = search.trail.count;
        search.tries = MAX_TRIES;
        if (request->needed[step])
            solved = move(&search, step, step == search.entry) && settle(&search, from, MAX_CHOICES);
    }
    if (solved) {
        write_layout(&search, layout);
        take_space(&search, layout);
    }
    tl_free(search.states);
    TL_RELEASE(&search.trail);
    return solved;
}
