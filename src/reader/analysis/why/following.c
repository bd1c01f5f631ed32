#include "reader/analysis/why/following.h"

#include "reader/analysis/why/account.h"

enum { MOST_LINKS = 1000 };

bool tl_may_follow(const struct tl_chain_walk *following, uint32_t thread) {
    return !tl_map_get(&following->threads, thread) && following->threads.count < MOST_LINKS;
}

struct tl_explanation *tl_add_link(struct tl_chain_walk *following, const char *through, tl_calls *times,
                                   struct tl_baseline baseline) {
    struct tl_explanation *next = TL_NEW(struct tl_explanation);
    *next = (struct tl_explanation){
        .call = times->items[0], .through = through, .is_slow = following->link->is_slow};
    tl_account_for(following->explainer, next, times->items, times->count, baseline);
    TL_RELEASE(times);
    following->baseline = baseline;
    return following->link->next = next;
}

struct tl_baseline tl_no_baseline(struct tl_chain_walk *following) {
    return (struct tl_baseline){&following->explainer->nothing, 0};
}

void tl_pool_times(struct tl_chain_walk *following, struct tl_explanation *pool, tl_calls *times) {
    struct tl_evidence evidence =
        tl_evidence_of(&following->explainer->source, times->items, times->count, false);
    tl_evidence_pool(&pool->evidence, &evidence);
    TL_RELEASE(times);
}

const char *tl_culprit_of_pool(struct tl_chain_walk *following, struct tl_explanation *pool) {
    tl_judge_evidence(following->explainer, pool, tl_no_baseline(following));
    const char *culprit = pool->culprit;
    tl_explanation_release(pool);
    return culprit;
}
