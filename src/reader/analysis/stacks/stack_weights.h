/* How much each stack weighs. Any events with a stack will do: samples, waits, allocations. */
#ifndef TL_READER_ANALYSIS_STACKS_STACK_WEIGHTS_H
#define TL_READER_ANALYSIS_STACKS_STACK_WEIGHTS_H

#include "core/base/map.h"
#include "core/capture/capture.h"

/* Stand-ins for a stack, above every id. */
enum { TL_STACK_UNSAMPLED = TL_MAX_ID, TL_STACK_ABSENT };

struct tl_weight {
    uint64_t count;  /* of events */
    uint64_t amount; /* such as nanoseconds or bytes */
};

static inline void tl_weight_add(struct tl_weight *sum, struct tl_weight weight) {
    sum->count += weight.count;
    sum->amount += weight.amount;
}

struct tl_weighed_stack {
    uint32_t stack;
    struct tl_weight weight;
};

/* All zeros is an empty one. */
struct tl_stack_weights {
    TL_ARRAY(struct tl_weighed_stack) stacks; /* each stack once, in the order of first use */
    struct tl_weight sum;
    struct tl_map places;
};

/* Stack 0 counts as TL_STACK_ABSENT. */
void tl_weigh_stack(struct tl_stack_weights *weights, uint32_t stack, struct tl_weight weight);
struct tl_weight tl_stack_weight(const struct tl_stack_weights *weights, uint32_t stack);
void tl_stack_weights_release(struct tl_stack_weights *weights);

#endif
