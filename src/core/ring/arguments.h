/* How the agent finds the values of `record --arg`. The recorder adds these to the arena before it gives out
 * the plan that hooks their function. */
#ifndef TL_CORE_RING_ARGUMENTS_H
#define TL_CORE_RING_ARGUMENTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { TL_MAX_LOADS = 8, TL_MAX_ARGUMENTS = 16384, TL_ARGUMENT_BUCKETS = 4096, TL_MAX_ARGUMENT_TEXT = 256 };

enum tl_origin {
    TL_FROM_ZERO,
    TL_FROM_REGISTER, /* `index` is DWARF's number for it */
    TL_FROM_VECTOR,   /* `index` counts the halves of the registers, of 64 bits each */
    TL_FROM_STACK,    /* the address of the first argument on the stack */
};

/* Start from the origin; for each load, add its offset and read there; take `bit_count` bits from bit `shift`
 * on; then add `addend`. The last load reads no more bytes than those bits need. */
struct tl_operand {
    uint8_t origin; /* enum tl_origin */
    uint8_t index;
    uint8_t shift, bit_count;
    uint8_t load_count;
    int32_t offsets[TL_MAX_LOADS + 1]; /* one more, to fetch an argument from the stack */
    uint64_t addend;
};

enum tl_form {
    TL_FORM_MARK,       /* no value; it only marks the site as one that no budget may switch off */
    TL_FORM_MISSING,    /* its place is not known */
    TL_FORM_NUMBER,     /* the operands' bits, joined */
    TL_FORM_CHARACTERS, /* likewise, as text up to any NUL */
    TL_FORM_C_STRING,   /* an address, and how many bytes to read at most in search of a NUL */
    TL_FORM_SLICE,      /* an address, and a length */
};

/* Types that captures lack. They follow enum tl_value_type, and pairing turns each into one of those. */
enum tl_raw_type {
    TL_RAW_WORD = 128, /* an integer or pointer whose width and sign are not known */
    TL_RAW_LOW_WORD,   /* likewise, of which the function reads just the low half */
    TL_RAW_REAL,       /* a float or a double */
    /* The rest take 16 bytes. */
    TL_RAW_I128,
    TL_RAW_U128,
    TL_RAW_EXTENDED, /* x87's 80 bits */
    TL_RAW_QUAD,
};

struct tl_recipe {
    uint8_t form;      /* enum tl_form */
    uint8_t type;      /* enum tl_value_type or tl_raw_type */
    uint8_t second_at; /* the bit at which the second operand joins the first */
    uint8_t sign_bit;  /* of a signed number, one more than the bit to extend; else 0 */
    bool is_result;
    struct tl_operand first, second;
};

struct tl_kept_argument {
    uint32_t site, label;  /* as events know them */
    _Atomic uint32_t next; /* in its bucket; places count from 1 */
    struct tl_recipe recipe;
};

struct tl_argument_table {
    _Atomic uint32_t buckets[TL_ARGUMENT_BUCKETS];
    struct tl_kept_argument items[TL_MAX_ARGUMENTS];
};

/* The site's next one after `item`, or its first for NULL; NULL at the end. Places only rise, so scribbles
 * cannot make it loop. */
static inline const struct tl_kept_argument *
tl_next_argument(const struct tl_argument_table *table, uint32_t site, const struct tl_kept_argument *item) {
    for (;;) {
        uint32_t place = item ? item->next : table->buckets[site % TL_ARGUMENT_BUCKETS];
        if (place <= (item ? (uint32_t)(item - table->items) + 1 : 0) || place > TL_MAX_ARGUMENTS) return 0;
        item = &table->items[place - 1];
        if (item->site == site) return item;
    }
}

#endif
