#include "core/base/mapping.h"
#include "core/base/syscall.h"
#include "guest/zones/runtime_capture.h"
#include "guest/zones/start.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { PAGE = TL_MAX_PAGE_SIZE, CACHE_LINE = 64, NODES_AT_ONCE = 64, WAIT_MS = 1 };

/* Either this sees that the node has left, or tickline_unsubscribe sees the count. */
static bool hold(struct tl_subscription *node, int id) {
    if (!node->callers) return true;
    atomic_fetch_add(node->callers, 1);
    if (node->id == id) return true;
    atomic_fetch_sub(node->callers, 1);
    return false;
}

const tickline_subscriber *tl_next_subscriber(struct tl_subscriber_walk *walk) {
    struct tl_library *library = tl_library();
    if (!library) return NULL;
    const struct tl_subscribers *list = &library->subscribers;
    struct tl_subscription *node = walk->held ? walk->held->next : list->first;
    if (walk->held) {
        tl_guest_thread(library)->callbacks--;
        /* The count is 0 if the callback has forked. */
        if (walk->held->callers && *walk->held->callers) atomic_fetch_sub(walk->held->callers, 1);
    }
    for (;;) {
        int id = node ? node->id : 0;
        uint64_t reuses = list->reuses;
        if (reuses != walk->reuses) {
            walk->reuses = reuses;
            node = list->first;
        } else if (!node) {
            return NULL;
        } else if (id > walk->served && (node->mask & walk->event) && hold(node, id)) {
            tl_guest_thread(library)->callbacks++;
            walk->served = id;
            walk->held = node;
            return node == &list->capture ? &tl_capture_subscriber : &node->calls;
        } else {
            node = node->next;
        }
    }
}

static void add_spares(struct tl_subscribers *list) {
    size_t size = PAGE + NODES_AT_ONCE * sizeof(struct tl_subscription);
    char *counts = tl_pages_map_plainly(size);
    if (!counts) return;
    tl_wipe_on_fork(counts, PAGE);
    struct tl_subscription *nodes = (struct tl_subscription *)(counts + PAGE);
    for (size_t i = 0; i < NODES_AT_ONCE; i++) {
        nodes[i].callers = (_Atomic int *)(counts + i * CACHE_LINE);
        nodes[i].next_spare = list->spares;
        list->spares = &nodes[i];
    }
}

static struct tl_subscription *take_spare(struct tl_subscribers *list) {
    for (struct tl_subscription **link = &list->spares; *link; link = &(*link)->next_spare) {
        struct tl_subscription *node = *link;
        if (*node->callers) continue;
        *link = node->next_spare;
        return node;
    }
    return NULL;
}

static int append(struct tl_subscribers *list, const tickline_subscriber *calls) {
    if (list->last_id == INT_MAX) return -ENOMEM;
    struct tl_subscription *node = take_spare(list);
    if (!node) {
        add_spares(list);
        node = take_spare(list);
    }
    if (!node) return -ENOMEM;
    list->reuses++;
    node->next = NULL;
    node->calls = *calls;
    node->mask = calls->mask | TL_SHUTDOWN;
    node->id = ++list->last_id;
    struct tl_subscription *last = &list->capture;
    while (last->next) last = last->next;
    last->next = node;
    tl_combine_subscriber_masks(list);
    return list->last_id;
}

int tickline_subscribe(const tickline_subscriber *subscriber) {
    tickline_subscriber calls = {0};
    if (!subscriber || subscriber->size < offsetof(tickline_subscriber, wants_method)) return -EINVAL;
    for (size_t i = sizeof calls; i < subscriber->size; i++)
        if (((const char *)subscriber)[i]) return -E2BIG;
    memcpy(&calls, subscriber, TL_MIN(subscriber->size, sizeof calls));
    struct tl_library *library = tl_library();
    if (!library) return -ENOMEM;
    uint64_t signals = tl_library_lock(library);
    int id = append(&library->subscribers, &calls);
    tl_library_unlock(library, signals);
    return id;
}

/* The node before the one with that id, or NULL. */
static struct tl_subscription *find_before(struct tl_subscribers *list, int id) {
    for (struct tl_subscription *node = &list->capture; node->next; node = node->next)
        if (node->next->id == id) return node;
    return NULL;
}

int tickline_subscriber_set_mask(int id, uint32_t mask) {
    struct tl_library *library = tl_library();
    if (!library) return -ENOENT;
    uint64_t signals = tl_library_lock(library);
    struct tl_subscription *before = find_before(&library->subscribers, id);
    if (before) before->next->mask = mask | TL_SHUTDOWN;
    tl_combine_subscriber_masks(&library->subscribers);
    tl_library_unlock(library, signals);
    return before ? 0 : -ENOENT;
}

static struct tl_subscription *take_out(struct tl_subscribers *list, int id) {
    struct tl_subscription *before = find_before(list, id);
    if (!before) return NULL;
    struct tl_subscription *node = before->next;
    node->id = 0;
    before->next = node->next;
    node->next_spare = list->spares;
    list->spares = node;
    tl_combine_subscriber_masks(list);
    return node;
}

int tickline_unsubscribe(int id) {
    struct tl_library *library = tl_library();
    if (!library) return -ENOENT;
    uint64_t signals = tl_library_lock(library);
    struct tl_subscription *node = take_out(&library->subscribers, id);
    tl_library_unlock(library, signals);
    if (!node) return -ENOENT;
    /* A node that has a new id had no callers left. */
    _Atomic uint32_t never_woken = 0;
    while (!tl_guest_thread(library)->callbacks && *node->callers && !node->id)
        tl_futex_wait(&never_woken, 0, WAIT_MS);
    return 0;
}
