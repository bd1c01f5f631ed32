/* Perf events for the threads of a process that is already running. The kernel hands events down only to
 * threads that start later, so each that exists needs one of its own for every ring. */
#ifndef TL_RECORDER_SAMPLES_FOLLOWING_H
#define TL_RECORDER_SAMPLES_FOLLOWING_H

#include "recorder/samples/intake.h"

/* All zeros is an empty one. */
struct tl_following {
    TL_ARRAY(int) fds;
    size_t followed;
    size_t left_out; /* threads that could not be followed */
    int refusal;     /* the errno for the last of those */
};

/* Opens the events, which fill the rings at once, and tells `intake` how each thread was found. Returns 0, or
 * a negative errno if no thread can be followed. */
int tl_following_start(struct tl_following *following, struct tl_perf *perf, struct tl_intake *intake);
/* With the sink's lock. */
void tl_following_warn(const struct tl_following *following, struct tl_sink *sink);
void tl_following_close(struct tl_following *following);

#endif
