#include "code/plan/wish_list.h"

#include "code/symbols/functions.h"

struct tl_wish *tl_wish_for(struct tl_wish_list *list, uint32_t function) {
    uint32_t target = 0;
    if (function == TL_NO_FUNCTION) return NULL;
    if (tl_patch_state_target(list->state, function, &target)) {
        tl_map_set(&list->met, function, 1);
        return NULL;
    }
    if (!tl_map_get(&list->places, function)) {
        TL_PUSH(&list->wishes, (struct tl_wish){.function = function});
        tl_map_set(&list->places, function, list->wishes.count);
    }
    return &list->wishes.items[tl_map_get(&list->places, function) - 1];
}

void tl_wish_list_release(struct tl_wish_list *list) {
    TL_RELEASE(&list->wishes);
    tl_map_release(&list->places);
    tl_map_release(&list->met);
    list->followed = 0;
}
