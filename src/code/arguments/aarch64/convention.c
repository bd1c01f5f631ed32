/* The procedure call standard, AAPCS64. */
#include "code/arguments/convention.h"

#include "core/base/compiler.h"

#include <dwarf.h>

enum { X19 = 19, X29 = 29, SP = 31, MOST_IN_REGISTERS = 16, MOST_MEMBERS = 4, MOST_PARTS = 4096 };

const struct tl_convention tl_convention = {
    .integers = {0, 1, 2, 3, 4, 5, 6, 7},
    .integer_count = 8,
    .stack_pointer = SP,
    .frame_pointer = X29,
    .first_dwarf_vector = 64,
    .returned = 3 | 0xfULL << TL_FIRST_VECTOR,
    .preserved = 0x7ffULL << X19 | 1ULL << SP,
};

/* What a value is made of. If that is up to four reals or vectors of one type, each takes a vector register.
 */
struct members {
    struct tl_type first;
    uint64_t count;
    unsigned parts;
    bool is_mixed, is_doubtful;
};

static uint64_t count_within(struct members *members, struct tl_type type, unsigned nesting) {
    members->is_doubtful |= type.kind <= TL_TYPE_UNKNOWN || type.kind == TL_TYPE_VARIANT || !nesting ||
                            (type.kind == TL_TYPE_ARRAY && !type.size) ||
                            (type.kind == TL_TYPE_VECTOR && type.size < TL_WORD);
    if (!tl_type_has_parts(type) || type.kind == TL_TYPE_VECTOR) {
        if (!members->first.kind) members->first = type;
        members->is_mixed |= (type.kind != TL_TYPE_REAL && type.kind != TL_TYPE_VECTOR) ||
                             type.size > TL_VECTOR_SIZE || type.kind != members->first.kind ||
                             type.size != members->first.size;
        return 1;
    }
    uint64_t count = 0;
    for (struct tl_type_part part = {0}; !members->is_doubtful && tl_next_part(type, &part);) {
        members->is_doubtful = ++members->parts > MOST_PARTS;
        uint64_t own = count_within(members, part.type, nesting - 1);
        count = type.kind == TL_TYPE_UNION ? TL_MAX(count, own) : count + own;
    }
    return count;
}

/* The count is 0 unless the value goes in vector registers. */
static struct members members_of(struct tl_type type) {
    struct members members = {0};
    if (type.size > MOST_MEMBERS * TL_VECTOR_SIZE) return members;
    uint64_t count = count_within(&members, type, TL_MAX_TYPE_NESTING);
    if (!members.is_mixed && count <= MOST_MEMBERS && count * members.first.size == type.size)
        members.count = count;
    return members;
}

static void put_in_registers(unsigned *taken, unsigned first, uint64_t each, uint64_t size,
                             struct tl_value_place *place) {
    for (uint64_t offset = 0; offset < size; offset += each)
        tl_place_add(place, offset, TL_MIN(each, size - offset), tl_in_register(first + (*taken)++));
}

/* The address for a large result goes in x8, which takes no argument's place, and is lost by the return. */
bool tl_allot_result(struct tl_allotment *taken, struct tl_type type, struct tl_value_place *place) {
    (void)taken;
    struct members members = members_of(type);
    if (members.is_doubtful || tl_type_copying(type) != TL_COPIED_AS_BYTES) return true;
    if (members.count)
        put_in_registers(&(unsigned){0}, TL_FIRST_VECTOR, members.first.size, type.size, place);
    else if (type.size <= MOST_IN_REGISTERS)
        put_in_registers(&(unsigned){0}, 0, TL_WORD, type.size, place);
    return true;
}

/* Only a type's members count, and not an alignment that it was given as a whole. 0 if the two may differ. */
static uint64_t alignment_of(struct tl_type type) {

    uint64_t alignment = TL_MIN(tl_type_alignment(type), (uint64_t)MOST_IN_REGISTERS);
    return alignment > TL_WORD && tl_die_number(&type.die, DW_AT_alignment) ? 0 : alignment;
}

bool tl_allot_argument(struct tl_allotment *taken, struct tl_type type, struct tl_value_place *place) {
    enum tl_copying copying = tl_type_copying(type);
    struct members members = copying == TL_COPIED_BY_CODE ? (struct members){0} : members_of(type);
    if (copying == TL_COPYING_UNKNOWN || members.is_doubtful) return false;
    if (copying == TL_COPIED_BY_CODE || (!members.count && type.size > MOST_IN_REGISTERS)) {
        tl_place_add(place, 0, type.size ? type.size : UINT32_MAX, tl_behind(tl_allot_word(taken)));
        return true;
    }
    uint64_t alignment = alignment_of(type);
    if (!alignment) return false;
    unsigned *used = members.count ? &taken->vectors : &taken->integers;
    uint64_t each = members.count ? members.first.size : TL_WORD;
    if (!members.count && alignment > TL_WORD) *used += *used % 2;
    if (*used + (type.size + each - 1) / each <= tl_convention.integer_count) {
        put_in_registers(used, members.count ? TL_FIRST_VECTOR : 0, each, type.size, place);
        return true;
    }
    /* Once one has not fitted, no later argument takes a register of that kind. */
    *used = tl_convention.integer_count;
    tl_place_add(place, 0, type.size, tl_allot_stack(taken, type.size, alignment));
    return true;
}
