#include "reader/analysis/why/gathering_state.h"

void tl_place_stackless_time(struct tl_gathering *gathering, uint32_t next_stack) {
    uint32_t before = gathering->last_stack ? gathering->last_stack : next_stack;
    uint32_t after = next_stack ? next_stack : before;
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        uint64_t ns = gathering->stackless[part];
        if (!ns) continue;
        tl_weigh_stack(&gathering->evidence->stacks[part], before, (struct tl_weight){0, ns / 2});
        tl_weigh_stack(&gathering->evidence->stacks[part], after, (struct tl_weight){0, ns - ns / 2});
        gathering->stackless[part] = 0;
    }
    gathering->last_stack = next_stack;
}

void tl_move_to_stretch(struct tl_gathering *gathering, const struct tl_stretch *stretch) {
    if (stretch->call != gathering->call) tl_place_stackless_time(gathering, 0);
    gathering->call = stretch->call;
}

size_t tl_first_stretch_after(const struct tl_gathering *gathering, uint64_t time) {
    return TL_FIRST_WHERE(i, gathering->stretches.count, gathering->stretches.items[i].end > time);
}
