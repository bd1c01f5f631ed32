/* A span's id tells it from every other in its capture, on whichever threads it runs. Values refer to it, and
 * so do the ops that resume or settle a parked span, such as a task. Ids are not dense, and say nothing of
 * order.
 *
 * Older captures store no ids. A reader derives one from the span's site and start, which is all that such a
 * capture knows the span by. A value that refers to no id, as in those captures and in ones written by the
 * capture library, belongs to the span of its owner's site that begins or ends at its time. */
#ifndef TL_CORE_FORMAT_TICK_SPAN_ID_H
#define TL_CORE_FORMAT_TICK_SPAN_ID_H

#include <stdbool.h>
#include <stdint.h>

#define TL_DERIVED_SPAN_ID (1ULL << 63)

/* `stored` is 0 for a span that has no id in the capture. The result is never 0. */
static inline uint64_t tl_span_id(uint64_t stored, uint32_t site, uint64_t start) {
    return stored ? stored : TL_DERIVED_SPAN_ID | (start ^ (uint64_t)site << 39);
}

/* The reverse, for copying a span. */
static inline uint64_t tl_stored_span_id(uint64_t id) {
    return id & TL_DERIVED_SPAN_ID ? 0 : id;
}

#endif
