/* The descendants that a process has when it is attached to, such as a server's workers. Each gets hooks and
 * gives zones as the process does. One that cannot is only sampled, and a warning says so. */
#ifndef TL_RECORDER_ATTACH_WORKERS_H
#define TL_RECORDER_ATTACH_WORKERS_H

#include "core/base/map.h"
#include "recorder/attach/linked_library.h"

struct tl_worker;

/* Set those before `recording`, and zero the rest. */
struct tl_workers {
    uint32_t parent;
    struct tl_lineage *lineage;
    const struct tl_arena_view *view;
    struct tl_hooks *hooks; /* NULL if there are none */

    struct tl_recording *recording;
    TL_ARRAY(struct tl_worker *) linked; /* those that have libtickline */
    size_t started;                      /* how many of those have been asked for zones */
    struct tl_map seen;                  /* by pid */
    size_t unhooked;
    struct tl_error first_failure;
};

/* Hooks the descendants. Call it once their parent has its hooks, and before the arena records, so that all
 * begin at once. */
void tl_workers_prepare(struct tl_workers *workers);
/* Asks their libtickline for zones. Call it once their parent's has been asked, and before the arena records.
 */
void tl_workers_begin(struct tl_workers *workers, struct tl_recording *recording, bool parent_was_started);
/* Tells their libtickline to stop. Call it once the arena is stopped. */
void tl_workers_stop(struct tl_workers *workers);
void tl_workers_release(struct tl_workers *workers);

#endif
