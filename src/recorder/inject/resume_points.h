/* A held thread's resume points are the addresses at which it will go on: its pc, and wherever a signal
 * handler will return to. The return addresses of the program's own calls do not count. */
#ifndef TL_RECORDER_INJECT_RESUME_POINTS_H
#define TL_RECORDER_INJECT_RESUME_POINTS_H

#include "recorder/inject/tracee.h"

enum tl_resume_kind {
    TL_RESUME_PC = 1,
    TL_RESUME_INTERRUPTED = 2, /* a signal's handler or the finisher will return there */
    TL_RESUME_DOUBTFUL = 4,    /* the same, but the mask suggests that the handler has returned already */
    TL_RESUME_WRAPPER = 8,     /* in the agent, which has called the program or finishes a call */
};

struct tl_resume_search {
    bool (*matches)(void *context, uint64_t address);
    void *context;
    uint64_t agent_start, agent_size; /* wrappers are looked for only there, and always match */
};

/* Tests every resume point of the thread, and returns the kinds of those that match. */
unsigned tl_resume_points_find(const struct tl_tracee *tracee, const struct tl_held_thread *thread,
                               const struct tl_resume_search *search);
/* Lets each thread run briefly until none of its resume points of these kinds matches. -EAGAIN if one stays.
 */
int tl_resume_points_clear(struct tl_tracee *tracee, const struct tl_resume_search *search, unsigned kinds);

#endif
