/* Perf events for the threads of a process that is already running. The kernel hands events down only to
 * threads that start later, so each that exists needs one of its own for every ring. */
#ifndef TL_RECORDER_SAMPLES_FOLLOWING_H
#define TL_RECORDER_SAMPLES_FOLLOWING_H

#include "recorder/proc.h"
#include "recorder/samples/intake.h"

/* All zeros is an empty one. */
struct tl_following {
    tl_tasks tasks;
    TL_ARRAY(int) fds;
    size_t left_out; /* threads that could not be followed */
    int refusal;     /* the errno for the last of those */
};

/* Opens the events, which are still off. Returns 0, or a negative errno if no thread can be followed. */
int tl_following_open(struct tl_following *following, struct tl_perf *perf);
/* Switches them on, and tells `intake` how each thread was found. */
void tl_following_start(const struct tl_following *following, struct tl_intake *intake);
/* With the sink's lock. */
void tl_following_warn(const struct tl_following *following, struct tl_sink *sink);
void tl_following_close(struct tl_following *following);

#endif
