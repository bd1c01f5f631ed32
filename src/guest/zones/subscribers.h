/* The list of those who hear runtime events. It changes under the library's lock, and is walked with none.
 *
 * Nodes are never unmapped, so a walker can always read the one that it stands on. A node that has left keeps
 * its link until it is used again, and then every walker starts over, skipping the ids that it has served. */
#ifndef TL_GUEST_ZONES_SUBSCRIBERS_H
#define TL_GUEST_ZONES_SUBSCRIBERS_H

#include <stdatomic.h>
#include <tickline/runtime.h>

/* In every subscriber's mask. */
enum { TL_SHUTDOWN = 1 << 30 };

struct tl_library;

struct tl_subscription {
    struct tl_subscription *_Atomic next;
    struct tl_subscription *next_spare;
    _Atomic int id; /* they rise along the list; 0 once it has left */
    _Atomic uint32_t mask;
    _Atomic int *callers; /* the threads in its callbacks; a forked child finds 0 here */
    tickline_subscriber calls;
};

struct tl_subscribers {
    _Atomic uint32_t mask;        /* the union of all */
    _Atomic uint32_t others_mask; /* and of all but the capture's */
    struct tl_subscription *_Atomic first;
    _Atomic uint64_t reuses;
    struct tl_subscription *spares;
    int last_id;
    struct tl_subscription capture; /* the first, which never leaves; each copy has its own `calls` for it */
};

struct tl_subscriber_walk {
    uint32_t event; /* the rest starts as zeros */
    int served;
    uint64_t reuses;
    struct tl_subscription *held;
};

/* Call it until it returns NULL. What it returns stays subscribed until the next call. */
const tickline_subscriber *tl_next_subscriber(struct tl_subscriber_walk *walk);

#define TL_EACH_SUBSCRIBER(subscriber, bit)                                                                  \
    struct tl_subscriber_walk walk = {.event = (bit)};                                                       \
    for (const tickline_subscriber *(subscriber); ((subscriber) = tl_next_subscriber(&walk));)

/* Works out `mask` and `others_mask` after a change. Under the lock. */
void tl_combine_subscriber_masks(struct tl_subscribers *list);
/* Subscribes the capture, or brings its mask in line with where events go. Under the lock, once others run.
 */
void tl_subscribe_capture(struct tl_library *library);

#endif
