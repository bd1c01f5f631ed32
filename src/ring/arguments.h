/* How the agent finds the values of `record --arg`. The recorder adds these to the arena before it gives out
 * the plan that hooks their function. */
#ifndef TL_RING_ARGUMENTS_H
#define TL_RING_ARGUMENTS_H

#include <stdatomic.h>
#include <stdint.h>

enum { TL_MAX_LOADS = 8, TL_MAX_ARGUMENTS = 16384, TL_ARGUMENT_BUCKETS = 4096, TL_MAX_ARGUMENT_TEXT = 256 };

enum tl_origin {
    TL_FROM_NOWHERE, /* it only marks the site as one that no budget may switch off */
    TL_FROM_INTEGER, /* `index` counts the registers, and then the words on the stack */
    TL_FROM_FLOAT,
    TL_FROM_RESULT,
    TL_FROM_FLOAT_RESULT,
};

/* Start from the origin; for each load, add its offset and read there; then add `addend`. */
struct tl_recipe {
    uint8_t origin; /* enum tl_origin */
    uint8_t index;
    uint8_t type; /* enum tl_value_type; for a string, the value is its address */
    uint8_t load_count;
    uint8_t bit_offset, bit_count; /* of a bit field; else 0 */
    uint8_t length_index; /* of a string with no NUL: one more than the register with its length; else 0 */
    int32_t offsets[TL_MAX_LOADS];
    int32_t addend;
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
