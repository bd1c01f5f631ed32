/* The processor's calling convention for C and C++. One folder implements it for each. */
#ifndef TL_CODE_ARGUMENTS_CONVENTION_H
#define TL_CODE_ARGUMENTS_CONVENTION_H

#include "code/arguments/place.h"
#include "code/symbols/types.h"

enum { TL_VECTOR_ARGUMENTS = 8 };

extern const struct tl_convention {
    uint8_t integers[8], integer_count; /* the registers for arguments, in order */
    uint8_t result;                     /* the first for a result */
    uint8_t stack_pointer, frame_pointer;
    uint8_t first_dwarf_vector;
    uint8_t return_address_size;  /* what a call pushes */
    uint64_t returned, preserved; /* a bit for each register that may hold a result, and that calls keep */
} tl_convention;

/* What the result and the arguments so far have taken. All zeros is nothing. */
struct tl_allotment {
    unsigned integers, vectors;
    uint64_t stack;
};

/* The result comes first, and then each argument in turn. Each returns false if the type leaves room for
 * doubt; then the places of later arguments are not known either. */
bool tl_allot_result(struct tl_allotment *taken, struct tl_type type, struct tl_value_place *place);
bool tl_allot_argument(struct tl_allotment *taken, struct tl_type type, struct tl_value_place *place);

static inline struct tl_byte tl_allot_stack(struct tl_allotment *taken, uint64_t size, uint64_t alignment) {
    uint64_t step = alignment > TL_WORD ? alignment : TL_WORD;
    uint64_t start = (taken->stack + step - 1) / step * step;
    taken->stack = start + size;
    return tl_on_stack(start);
}

/* For an integer or a pointer. */
static inline struct tl_byte tl_allot_word(struct tl_allotment *taken) {
    if (taken->integers >= tl_convention.integer_count) return tl_allot_stack(taken, TL_WORD, TL_WORD);
    return tl_in_register(tl_convention.integers[taken->integers++]);
}

#endif
