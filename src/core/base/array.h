/* A growing array of any type. All zeros is an empty one. Growing moves the items. */
#ifndef TL_CORE_BASE_ARRAY_H
#define TL_CORE_BASE_ARRAY_H

#include "core/base/memory.h"

#define TL_ARRAY(type)                                                                                       \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

#define TL_ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

#define TL_RESERVE(array, wanted)                                                                            \
    ((wanted) > (array)->capacity                                                                            \
         ? (void)((array)->items =                                                                           \
                      tl_array_grow((array)->items, &(array)->capacity, (wanted), TL_ITEM_SIZE(array)))      \
         : (void)0)

#define TL_PUSH(array, ...)                                                                                  \
    do {                                                                                                     \
        TL_RESERVE(array, (array)->count + 1);                                                               \
        (array)->items[(array)->count] = (__VA_ARGS__);                                                      \
        (array)->count++;                                                                                    \
    } while (0)

/* Makes the array at least `wanted` long; new items are zero. */
#define TL_EXTEND(array, wanted)                                                                             \
    ((array)->items = tl_array_extend((array)->items, &(array)->count, &(array)->capacity, (wanted),         \
                                      TL_ITEM_SIZE(array)))

#define TL_LAST(array) ((array)->items[(array)->count - 1])

#define TL_RELEASE(array)                                                                                    \
    (tl_free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* `item` points at each item in turn. The array must not grow meanwhile. */
#define TL_EACH(item, array)                                                                                 \
    for (__typeof__(*(array)->items) *item = (array)->items;                                                 \
         (array)->count && item < (array)->items + (array)->count; item++)

#define TL_SORT(array, compare)                                                                              \
    ((array)->count ? qsort((array)->items, (array)->count, TL_ITEM_SIZE(array), compare) : (void)0)

/* For TL_SORT. */
int tl_compare_u32(const void *left, const void *right);

void *tl_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
void *tl_array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size);

#endif
