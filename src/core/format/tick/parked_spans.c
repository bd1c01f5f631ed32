#include "core/format/tick/parked_spans.h"

static struct tl_key key_of(uint64_t id, uint64_t depth) {
    return (struct tl_key){.numbers = {id, depth}};
}

void tl_parked_spans_push(struct tl_parked_spans *parked, uint64_t id, uint64_t number) {
    uint64_t before = tl_map_get(&parked->latest, id);
    tl_map_set(&parked->latest, id, number);
    if (!before) return;
    uint64_t depth = tl_intern_get(&parked->earlier, key_of(id, 0)) + 1;
    tl_intern_set(&parked->earlier, key_of(id, 0), depth);
    tl_intern_set(&parked->earlier, key_of(id, depth), before);
}

uint64_t tl_parked_spans_pop(struct tl_parked_spans *parked, uint64_t id) {
    uint64_t number = tl_map_get(&parked->latest, id), before = 0;
    if (!number) return 0;
    uint64_t depth = parked->earlier.count ? tl_intern_get(&parked->earlier, key_of(id, 0)) : 0;
    if (depth) {
        before = tl_intern_get(&parked->earlier, key_of(id, depth));
        tl_intern_set(&parked->earlier, key_of(id, depth), 0);
        tl_intern_set(&parked->earlier, key_of(id, 0), depth - 1);
    }
    tl_map_set(&parked->latest, id, before);
    return number;
}

void tl_parked_spans_release(struct tl_parked_spans *parked) {
    tl_map_release(&parked->latest);
    tl_intern_release(&parked->earlier);
}
