/* The addresses at which a held thread will go on, other than by the returns of the program's own calls. */
#ifndef TL_RECORDER_INJECT_PLACES_H
#define TL_RECORDER_INJECT_PLACES_H

#include "recorder/inject/tracee.h"

enum tl_resume_kind {
    TL_RESUME_PC = 1,
    TL_RESUME_INTERRUPTED = 2, /* a signal's handler or the finisher will return there */
    TL_RESUME_DOUBTFUL = 4,    /* the same, but the mask suggests that the handler has returned already */
    TL_RESUME_WRAPPER = 8,     /* in the agent, which has called the program or finishes a call */
};

struct tl_place_search {
    bool (*matches)(void *context, uint64_t address);
    void *context;
    uint64_t agent_start, agent_size; /* wrappers are looked for only there, and always match */
};

/* Asks about every place, and returns the kinds of those that match. */
unsigned tl_places_find(const struct tl_tracee *tracee, const struct tl_held_thread *thread,
                        const struct tl_place_search *search);
/* Nudges each thread until none of its places of these kinds matches. -EAGAIN if one stays. */
int tl_places_clear(struct tl_tracee *tracee, const struct tl_place_search *search, unsigned kinds);

#endif
