/* Binary search for a boundary, which bsearch cannot find. */
#ifndef TL_CORE_BASE_SEARCH_H
#define TL_CORE_BASE_SEARCH_H

#include <stddef.h>

/* The first `index` below `count` for which `condition` holds, or else `count`. It must hold for every index
 * after one for which it does. */
#define TL_FIRST_WHERE(index, count, condition)                                                              \
    ({                                                                                                       \
        size_t low_ = 0;                                                                                     \
        for (size_t high_ = (count); low_ < high_;) {                                                        \
            size_t index = (low_ + high_) / 2;                                                               \
            if (condition)                                                                                   \
                high_ = index;                                                                               \
            else                                                                                             \
                low_ = index + 1;                                                                            \
        }                                                                                                    \
        low_;                                                                                                \
    })

#endif
