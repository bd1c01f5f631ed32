/* The descendants that a process has when it is attached to, such as a server's workers. Each gets hooks and
 * gives zones as the process does. One that cannot is only sampled, and a warning says so. */
#ifndef TL_RECORDER_ATTACH_WORKERS_H
#define TL_RECORDER_ATTACH_WORKERS_H

#include "core/base/map.h"
#include "recorder/attach/linked.h"

struct tl_worker;

/* Set those before `recording`, and zero the rest. */
struct tl_workers {
    uint32_t parent;
    struct tl_lineage *lineage;
    const struct tl_arena_view *view;
    struct tl_hooks *hooks; /* NULL if there are none */

    struct tl_recording *recording;
    TL_ARRAY(struct tl_worker *) linked; /* those that have libtickline */
    size_t invited;                      /* of those */
    struct tl_map seen;                  /* by pid */
    size_t unhooked;
    struct tl_error first_failure;
};

/* Once their parent has its hooks, and before the arena records, so that all begin at once. */
void tl_workers_prepare(struct tl_workers *workers);
/* Likewise, once their parent has had its invitation. */
void tl_workers_begin(struct tl_workers *workers, struct tl_recording *recording, bool parent_is_invited);
/* Once the arena is stopped. */
void tl_workers_dismiss(struct tl_workers *workers);
void tl_workers_release(struct tl_workers *workers);

#endif
