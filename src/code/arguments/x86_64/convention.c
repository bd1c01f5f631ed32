/* The System V ABI, which gives a class to each eightbyte of a value. */
#include "code/arguments/convention.h"

#include "core/base/compiler.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R12 = 12, MOST_IN_REGISTERS = 16, MOST_PARTS = 4096 };

const struct tl_convention tl_convention = {
    .integers = {RDI, RSI, RDX, RCX, R8, R9},
    .integer_count = 6,
    .result = RAX,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .first_dwarf_vector = 17,
    .return_address_size = TL_WORD,
    .returned = 1 << RAX | 1 << RDX | 3ULL << TL_FIRST_VECTOR,
    .preserved = 1 << RBX | 1 << RBP | 1 << RSP | 0xf << R12,
};

/* Where two classes meet in an eightbyte, the later one in this list wins. */
enum class { NO_CLASS, SSE_UP, SSE, INTEGER, X87, MEMORY, DOUBTFUL };

struct classes {
    enum class of[2];
    unsigned parts;
};

static void mark(struct classes *classes, uint64_t bit_offset, uint64_t bit_count, enum class class) {
    for (uint64_t i = bit_offset / 64; i < TL_COUNT(classes->of) && 64 * i < bit_offset + bit_count; i++) {
        enum class known = classes->of[i], own = class == SSE && i > bit_offset / 64 ? SSE_UP : class;
        /* Compilers disagree about a union of long double and others. */
        bool is_mixed = known && known != own && (known == X87 || own == X87);
        classes->of[i] = is_mixed ? DOUBTFUL : TL_MAX(known, own);
    }
}

static enum class class_of_scalar(struct tl_type type, uint64_t bit_offset) {
    if (type.kind <= TL_TYPE_UNKNOWN || type.kind == TL_TYPE_VARIANT) return DOUBTFUL;
    if (type.kind == TL_TYPE_VECTOR && type.size < TL_WORD) return DOUBTFUL;
    if (bit_offset / 8 % tl_type_alignment(type)) return MEMORY;
    if (type.kind == TL_TYPE_EXTENDED) return X87;
    return type.kind == TL_TYPE_REAL || type.kind == TL_TYPE_VECTOR ? SSE : INTEGER;
}

static void classify_within(struct classes *classes, struct tl_type type, uint64_t bit_offset,
                            unsigned nesting) {
    if (!tl_type_has_parts(type) || type.kind == TL_TYPE_VECTOR || type.kind == TL_TYPE_VARIANT) {
        mark(classes, bit_offset, 8 * TL_MAX(type.size, 1U), class_of_scalar(type, bit_offset));
        return;
    }
    for (struct tl_type_part part = {0}; classes->of[0] != DOUBTFUL && tl_next_part(type, &part);) {
        if (!nesting || ++classes->parts > MOST_PARTS || (part.type.kind == TL_TYPE_ARRAY && !part.type.size))
            classes->of[0] = DOUBTFUL;
        else if (part.bit_count)
            mark(classes, bit_offset + part.bit_offset, part.bit_count, INTEGER);
        else
            classify_within(classes, part.type, bit_offset + part.bit_offset, nesting - 1);
    }
}

/* A class that holds for the whole value is put in its first eightbyte. */
static struct classes classify(struct tl_type type) {
    if (type.size > MOST_IN_REGISTERS) {
        /* Whether a wide vector goes in a register depends on the compiler's options. */
        bool may_be_vector = type.size <= 64 && tl_type_alignment(type) == type.size;
        return (struct classes){.of = {may_be_vector ? DOUBTFUL : MEMORY}};
    }
    struct classes classes = {0};
    classify_within(&classes, type, 0, TL_MAX_TYPE_NESTING);
    enum class *of = classes.of;
    /* DWARF leaves out bit fields with no name, which may be what fills an eightbyte. */
    if (!tl_type_is_empty(type) &&
        (!of[0] || (type.size > TL_WORD && !of[1] && tl_type_alignment(type) <= TL_WORD)))
        of[0] = DOUBTFUL;
    if (of[1] >= MEMORY) of[0] = TL_MAX(of[0], of[1]);
    if (of[1] == SSE_UP && of[0] == INTEGER) of[1] = SSE;
    return classes;
}

static void put_in_registers(struct tl_allotment *taken, const uint8_t *integers, struct classes classes,
                             uint64_t size, struct tl_value_place *place) {
    struct tl_byte source = {0};
    for (uint64_t i = 0; i < TL_COUNT(classes.of) && classes.of[i]; i++) {
        if (classes.of[i] == SSE_UP)
            source = tl_byte_after(source, TL_WORD);
        else
            source = tl_in_register(classes.of[i] == SSE ? TL_FIRST_VECTOR + taken->vectors++
                                                         : integers[taken->integers++]);
        if (size > i * TL_WORD)
            tl_place_add(place, i * TL_WORD, TL_MIN(size - i * TL_WORD, (uint64_t)TL_WORD), source);
    }
}

bool tl_allot_result(struct tl_allotment *taken, struct tl_type type, struct tl_value_place *place) {
    if (type.kind == TL_TYPE_VOID) return true;
    enum tl_copying copying = tl_type_copying(type);
    struct classes classes = copying == TL_COPIED_BY_CODE ? (struct classes){.of = {MEMORY}} : classify(type);
    if (classes.of[0] == DOUBTFUL || (copying == TL_COPYING_UNKNOWN && classes.of[0] != MEMORY)) return false;
    /* Probes do not read x87's registers. */
    if (classes.of[0] == X87 ||
        (type.kind == TL_TYPE_COMPLEX && tl_type_within(type).kind == TL_TYPE_EXTENDED))
        return true;
    if (classes.of[0] == MEMORY) {
        taken->integers++;
        tl_place_add(place, 0, type.size ? type.size : UINT32_MAX, tl_behind(tl_in_register(RAX)));
    } else {
        put_in_registers(&(struct tl_allotment){0}, (const uint8_t[]){RAX, RDX}, classes, type.size, place);
    }
    return true;
}

bool tl_allot_argument(struct tl_allotment *taken, struct tl_type type, struct tl_value_place *place) {
    enum tl_copying copying = tl_type_copying(type);
    if (copying == TL_COPIED_BY_CODE) {
        tl_place_add(place, 0, type.size ? type.size : UINT32_MAX, tl_behind(tl_allot_word(taken)));
        return true;
    }
    struct classes classes = classify(type);
    if (copying == TL_COPYING_UNKNOWN || classes.of[0] == DOUBTFUL) return false;
    unsigned integers = (classes.of[0] == INTEGER) + (classes.of[1] == INTEGER);
    unsigned vectors = (classes.of[0] == SSE) + (classes.of[1] == SSE);
    if (classes.of[0] < X87 && taken->integers + integers <= tl_convention.integer_count &&
        taken->vectors + vectors <= TL_VECTOR_ARGUMENTS) {
        put_in_registers(taken, tl_convention.integers, classes, type.size, place);
        return true;
    }
    tl_place_add(place, 0, type.size, tl_allot_stack(taken, type.size, tl_type_alignment(type)));
    return true;
}
