/* Tells the libtickline in a running process that a recording has begun or ended, by writing to its attach
 * control (see core/ring/guest_exports.h). The process is not stopped. */
#ifndef TL_RECORDER_ATTACH_LINKED_LIBRARY_H
#define TL_RECORDER_ATTACH_LINKED_LIBRARY_H

#include "recorder/attach/target.h"
#include "recorder/recording/recording.h"

struct tl_linked_library {
    const struct tl_target *target;
    int memory;              /* /proc/PID/mem, which does not follow an exec; -1 if it is refused */
    uint64_t attach_control; /* 0 if there is no library */
    bool has_other_version, was_started;
};

void tl_linked_library_open(struct tl_linked_library *linked, const struct tl_target *target);
/* The library's clock, if there is a library: its events must agree with the times that the program has read.
 */
enum tl_clock tl_linked_library_clock(const struct tl_linked_library *linked);
/* These ask the library to start and to stop writing zones, and warn if zones will be missing. Stop it once
 * the arena is stopped. */
void tl_linked_library_start(struct tl_linked_library *linked, const struct tl_arena_view *view,
                             struct tl_recording *recording);
void tl_linked_library_stop(struct tl_linked_library *linked, struct tl_recording *recording);
void tl_linked_library_close(struct tl_linked_library *linked);

#endif
