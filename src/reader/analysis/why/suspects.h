/* Ranks those who kept a thread waiting by how much longer they did so than in a typical call. Waits are
 * compared place by place, and a place is a wait's stack, so it does not matter which of a pool's threads
 * served. */
#ifndef TL_READER_ANALYSIS_WHY_SUSPECTS_H
#define TL_READER_ANALYSIS_WHY_SUSPECTS_H

#include "reader/analysis/why/portions.h"

/* A thread, or a reason for which there is none. */
struct tl_suspect {
    uint32_t thread;
    enum tl_chain_end why_not;
    uint64_t excess_ns;

    /* These are about the place with most of that excess. */
    const struct tl_portion *longest;
    uint64_t place_ns, place_excess_ns;
    uint64_t shared_excess_ns; /* of all who kept the thread waiting there */
    bool is_usual;             /* in typical calls, this thread accounts for most of the time there */
};

struct tl_suspects {
    TL_ARRAY(struct tl_suspect) ranked; /* by falling excess, which none lacks */
    struct tl_map usual_places;         /* a set: where typical calls spend a fair part of the same time */
};

/* `scale` turns a sum over the typical portions into the figure of one call. Borrows `portions`. */
struct tl_suspects tl_suspects_of(const struct tl_capture *capture, const tl_portions *portions,
                                  const tl_portions *typical, double scale);
void tl_suspects_release(struct tl_suspects *suspects);

static inline uint32_t tl_place_of(const struct tl_portion *portion) {
    return portion->block->wait.stack;
}

/* The times that the suspect has to account for: at its chief place, and where typical calls do not wait.
 * Release with TL_RELEASE. */
tl_calls tl_times_of_suspect(const struct tl_suspects *suspects, const struct tl_suspect *suspect,
                             const tl_portions *portions);
/* Appends an interval of the thread's time, unless it does not follow the last. */
void tl_add_time(tl_calls *times, uint32_t thread, uint64_t start, uint64_t end);

#endif
