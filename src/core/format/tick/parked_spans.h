/* A number for each parked span, by its id. Recursive calls that began in one tick share a derived id, and
 * come back in the reverse of the order in which they were parked. */
#ifndef TL_CORE_FORMAT_TICK_PARKED_SPANS_H
#define TL_CORE_FORMAT_TICK_PARKED_SPANS_H

#include "core/base/intern.h"
#include "core/base/map.h"

/* All zeros is an empty one. */
struct tl_parked_spans {
    struct tl_map latest;
    struct tl_intern earlier; /* by id and depth from 1; depth 0 has their count */
};

/* `number` is not 0. */
void tl_parked_spans_push(struct tl_parked_spans *parked, uint64_t id, uint64_t number);
/* 0 if there is none. */
uint64_t tl_parked_spans_pop(struct tl_parked_spans *parked, uint64_t id);
void tl_parked_spans_release(struct tl_parked_spans *parked);

#endif
