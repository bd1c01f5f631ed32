#include "core/base/array.h"

#include "core/base/compiler.h"

#include <stdint.h>
#include <string.h>

int tl_compare_u32(const void *left, const void *right) {
    return TL_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void *tl_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    size_t larger = TL_MAX(wanted, *capacity * 2 + 8);
    items = tl_realloc(items, larger, item_size);
    *capacity = larger;
    return items;
}

void *tl_array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size) {
    if (wanted <= *count) return items;
    if (wanted > *capacity) items = tl_array_grow(items, capacity, wanted, item_size);
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}
