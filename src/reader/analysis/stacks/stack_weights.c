#include "reader/analysis/stacks/stack_weights.h"

void tl_weigh_stack(struct tl_stack_weights *weights, uint32_t stack, struct tl_weight weight) {
    if (!stack) stack = TL_STACK_ABSENT;
    uint64_t place = tl_map_get(&weights->places, stack);
    if (!place) {
        TL_PUSH(&weights->stacks, (struct tl_weighed_stack){.stack = stack});
        place = weights->stacks.count;
        tl_map_set(&weights->places, stack, place);
    }
    tl_weight_add(&weights->stacks.items[place - 1].weight, weight);
    tl_weight_add(&weights->sum, weight);
}

struct tl_weight tl_stack_weight(const struct tl_stack_weights *weights, uint32_t stack) {
    uint64_t place = tl_map_get(&weights->places, stack);
    return place ? weights->stacks.items[place - 1].weight : (struct tl_weight){0};
}

void tl_stack_weights_release(struct tl_stack_weights *weights) {
    TL_RELEASE(&weights->stacks);
    tl_map_release(&weights->places);
}
