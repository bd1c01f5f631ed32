#include "code/plan/space.h"

#include "code/plan/instruction.h"

static bool has_bit(const struct tl_map *bits, uint64_t address) {
    return tl_map_get(bits, address / 64) >> address % 64 & 1;
}

static void set_bits(struct tl_map *bits, uint64_t address, uint64_t size, bool value) {
    for (uint64_t at = address; at < address + size; at++) {
        uint64_t others = tl_map_get(bits, at / 64) & ~(1ULL << at % 64);
        tl_map_set(bits, at / 64, others | (uint64_t)value << at % 64);
    }
}

bool tl_claims_hold(const struct tl_claims *claims, uint64_t address) {
    return has_bit(&claims->bits, address);
}

bool tl_space_is_taken(const struct tl_space *space, uint64_t address, uint64_t size) {
    for (const struct tl_claims *claims = space->claims; claims; claims = claims->earlier)
        for (uint64_t at = address; at < address + size; at++)
            if (has_bit(&claims->bits, at)) return true;
    return false;
}

void tl_space_take(struct tl_space *space, uint64_t address, uint64_t size) {
    set_bits(&space->claims->bits, address, size, true);
    set_bits(&space->spare, address, size, false);
}

void tl_space_give_back(struct tl_space *space, uint64_t address, uint64_t size) {
    set_bits(&space->claims->bits, address, size, false);
    set_bits(&space->spare, address, size, false);
}

void tl_space_spare(struct tl_space *space, uint64_t address, uint64_t size) {
    set_bits(&space->spare, address, size, true);
}

static bool is_free_padding(const struct tl_space *space, uint64_t address) {
    return (tl_marks_at(space->survey, address) & TL_MARK_PADDING) && !tl_space_is_taken(space, address, 1);
}

uint64_t tl_space_padding(const struct tl_space *space, uint64_t address, uint64_t most) {
    uint64_t size = 0;
    while (size < most && is_free_padding(space, address + size)) size++;
    return size;
}

/* Searches from the top down, which leaves the start of each padding to the return before it. Padding comes
 * first, so that one function's patch seldom depends on another's. */
uint64_t tl_space_find_island(const struct tl_space *space, uint64_t patch_point) {
    uint64_t from = patch_point + TL_HOP_SIZE;
    for (int use_spare = 0; use_spare <= 1; use_spare++) {
        unsigned run = 0;
        for (uint64_t at = from + TL_HOP_REACH + TL_JUMP_SIZE; at-- && at + TL_HOP_REACH >= from;) {
            run = is_free_padding(space, at) || (use_spare && has_bit(&space->spare, at)) ? run + 1 : 0;
            if (run == TL_JUMP_SIZE) return at;
        }
    }
    return 0;
}
