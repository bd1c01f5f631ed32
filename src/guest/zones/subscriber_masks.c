/* Keeps the masks that tell runtimes which events any subscriber wants. */
#include "guest/zones/library.h"

void tl_combine_subscriber_masks(struct tl_subscribers *list) {
    uint32_t others = 0;
    for (const struct tl_subscription *node = list->capture.next; node; node = node->next)
        others |= node->mask;
    list->others_mask = others;
    list->mask = (others | list->capture.mask) & TICKLINE_ALL_EVENTS;
}

void tl_subscribe_capture(struct tl_library *library) {
    struct tl_subscribers *list = &library->subscribers;
    if (!list->first) {
        list->capture.id = ++list->last_id;
        list->first = &list->capture;
    }
    list->capture.mask = library->attach_control.active & TL_ROUTE_BITS ? TICKLINE_ALL_EVENTS : 0;
    tl_combine_subscriber_masks(list);
}
