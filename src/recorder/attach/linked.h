/* Tells the libtickline in a running process that a recording has begun or ended, by writing to its attach
 * control (see core/ring/guest_exports.h). The process is not stopped. */
#ifndef TL_RECORDER_ATTACH_LINKED_H
#define TL_RECORDER_ATTACH_LINKED_H

#include "recorder/attach/target.h"
#include "recorder/recording/recording.h"

struct tl_linked {
    const struct tl_target *target;
    int memory;              /* stays with the program that ran at first; -1 if it is refused */
    uint64_t attach_control; /* 0 if there is no library */
    bool has_stranger, was_invited;
};

void tl_linked_open(struct tl_linked *linked, const struct tl_target *target);
/* The library's, if there is one: its events must agree with the times that the program has read. */
enum tl_clock tl_linked_clock(const struct tl_linked *linked);
/* Each warns if zones will be missing. Dismiss it once the arena is stopped. */
void tl_linked_invite(struct tl_linked *linked, const struct tl_arena_view *view,
                      struct tl_recording *recording);
void tl_linked_dismiss(struct tl_linked *linked, struct tl_recording *recording);
void tl_linked_close(struct tl_linked *linked);

#endif
