/* What the ways of following a link to the next one share. */
#ifndef TL_READER_ANALYSIS_WHY_FOLLOWING_H
#define TL_READER_ANALYSIS_WHY_FOLLOWING_H

#include "reader/analysis/why/link.h"

enum { TL_MOST_POOLED_THREADS = 8 };

struct tl_chain_walk {
    struct tl_explainer *explainer;
    struct tl_explanation *link;
    struct tl_baseline baseline; /* the link's */
    /* A link's time lies within the waits of all earlier ones, so none of their threads can account for it.
     */
    struct tl_map threads;
};

bool tl_may_follow(const struct tl_chain_walk *following, uint32_t thread);
/* Accounts for the next link, whose baseline this becomes. Releases `times`, of which there must be some. */
struct tl_explanation *tl_add_link(struct tl_chain_walk *following, const char *through, tl_calls *times,
                                   struct tl_baseline baseline);
struct tl_baseline tl_no_baseline(struct tl_chain_walk *following);

/* A pool is the evidence of several threads together. It starts as zeros. This releases `times`. */
void tl_pool_times(struct tl_chain_walk *following, struct tl_explanation *pool, tl_calls *times);
/* NULL if they had none in common. Releases `pool`. */
const char *tl_culprit_of_pool(struct tl_chain_walk *following, struct tl_explanation *pool);

/* Each adds the next link, or sets why there is none. */
void tl_follow_waits(struct tl_chain_walk *following);
void tl_follow_cpu(struct tl_chain_walk *following);

#endif
