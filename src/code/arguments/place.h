/* Where the bytes of a parameter are when its function is entered, or those of a result when it returns. */
#ifndef TL_CODE_ARGUMENTS_PLACE_H
#define TL_CODE_ARGUMENTS_PLACE_H

#include "core/base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* General registers have DWARF's numbers, and vector registers follow them. */
enum { TL_FIRST_VECTOR = 32, TL_REGISTERS = 64, TL_NO_REGISTER = 255, TL_WORD = 8, TL_VECTOR_SIZE = 16 };

enum tl_byte_kind {
    TL_BYTE_UNKNOWN,
    TL_BYTE_CONSTANT, /* `at` is the value of this byte and of those after it */
    TL_BYTE_REGISTER, /* `at` is the byte within it */
    TL_BYTE_STACK,    /* `at` counts from the first argument on the stack */
    TL_BYTE_FRAME,    /* not the stack's contents, but byte `offset` of the address of `at` */
};

/* One byte, by where it comes from. */
struct tl_byte {
    uint8_t kind; /* enum tl_byte_kind */
    uint8_t register_;
    bool is_low_bit; /* its other bits are to be cleared */
    bool is_loaded;  /* the rest names a pointer, and the byte lies `offset` beyond where that leads */
    int64_t at, offset;
};

struct tl_piece {
    uint64_t offset, size; /* within the value */
    struct tl_byte source; /* of its first byte */
};

/* Bytes that no piece holds are unknown. Release with TL_RELEASE. */
struct tl_value_place {
    struct tl_piece *items;
    size_t count, capacity;
};

static inline struct tl_byte tl_in_register(unsigned number) {
    return (struct tl_byte){.kind = TL_BYTE_REGISTER, .register_ = (uint8_t)number};
}

static inline struct tl_byte tl_on_stack(uint64_t offset) {
    return (struct tl_byte){.kind = TL_BYTE_STACK, .at = (int64_t)offset};
}

static inline struct tl_byte tl_behind(struct tl_byte pointer) {
    pointer.is_loaded = true;
    return pointer;
}

/* The source of the byte `distance` further on. */
struct tl_byte tl_byte_after(struct tl_byte source, uint64_t distance);
bool tl_same_byte(struct tl_byte left, struct tl_byte right);

/* Bytes that it already holds keep their sources, even unknown ones. */
void tl_place_add(struct tl_value_place *place, uint64_t offset, uint64_t size, struct tl_byte source);
/* The rest of the piece that holds the byte; its source is unknown if none does. */
struct tl_piece tl_place_at(const struct tl_value_place *place, uint64_t offset);
/* Whether any of their bytes come from the same register or memory. */
bool tl_pieces_overlap(const struct tl_piece *left, const struct tl_piece *right);

#endif
