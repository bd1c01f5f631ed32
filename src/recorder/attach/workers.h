/* The descendants that a process has when it is attached to, such as a server's workers. Each gets hooks and
 * gives zones as the process does. One that cannot is only sampled, and a warning says so. */
#ifndef TL_RECORDER_ATTACH_WORKERS_H
#define TL_RECORDER_ATTACH_WORKERS_H

#include "recorder/attach/linked.h"
#include "recorder/inject/inject.h"

struct tl_worker;

/* Start from zeros. */
struct tl_workers {
    TL_ARRAY(struct tl_worker *) all;
    size_t unhooked;
    struct tl_error first_failure;
};

/* Finds them and, unless `hooks` is NULL, has their plans made. */
void tl_workers_prepare(struct tl_workers *workers, uint32_t pid, const struct tl_arena_view *view,
                        struct tl_hooks *hooks);
void tl_workers_begin(struct tl_workers *workers, const struct tl_arena_view *view,
                      struct tl_recording *recording);
/* Once the arena is stopped. */
void tl_workers_dismiss(struct tl_workers *workers, struct tl_recording *recording);
/* Releases them too. False after telling why one is not as it was. */
bool tl_workers_detach(struct tl_workers *workers, void (*tell)(const char *text));

#endif
