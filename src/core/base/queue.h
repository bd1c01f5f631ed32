/* A TL_ARRAY as a priority queue: a binary heap, whose first item is the earliest. `is_earlier` takes
 * pointers to two items. */
#ifndef TL_CORE_BASE_QUEUE_H
#define TL_CORE_BASE_QUEUE_H

#include "core/base/array.h"

#define TL_QUEUE_ADD(queue, item, is_earlier)                                                                \
    do {                                                                                                     \
        __typeof__(*(queue)->items) added_ = (item);                                                         \
        TL_RESERVE(queue, (queue)->count + 1);                                                               \
        size_t at_ = (queue)->count++;                                                                       \
        for (; at_ && is_earlier(&added_, &(queue)->items[(at_ - 1) / 2]); at_ = (at_ - 1) / 2)              \
            (queue)->items[at_] = (queue)->items[(at_ - 1) / 2];                                             \
        (queue)->items[at_] = added_;                                                                        \
    } while (0)

#define TL_QUEUE_DROP_FIRST(queue, is_earlier)                                                               \
    do {                                                                                                     \
        __typeof__((queue)->items) heap_ = (queue)->items;                                                   \
        size_t last_ = --(queue)->count, at_ = 0;                                                            \
        for (size_t child_ = 1; child_ < last_; at_ = child_, child_ = 2 * at_ + 1) {                        \
            child_ += child_ + 1 < last_ && is_earlier(&heap_[child_ + 1], &heap_[child_]);                  \
            if (!is_earlier(&heap_[child_], &heap_[last_])) break;                                           \
            heap_[at_] = heap_[child_];                                                                      \
        }                                                                                                    \
        heap_[at_] = heap_[last_];                                                                           \
    } while (0)

#endif
