/* From a link that was preempted to the thread that had its CPU. */
#include "core/base/text.h"
#include "reader/analysis/why/blame.h"
#include "reader/analysis/why/following.h"
#include "reader/analysis/why/suspects.h"

/* A thread that yields gives its CPU to anyone, so a recorded rival needs just 1/YIELDED_SHARE of the time
 * that the greatest had. */
enum { YIELDED_SHARE = 4 };
enum { MOST_RIVALS = 5 };

static tl_calls runs_of(const struct tl_rival *rival) {
    tl_calls times = {0};
    TL_EACH (run, &rival->runs) tl_add_time(&times, rival->thread, run->start, run->end);
    return times;
}

/* The recorded thread with most time, if it or all of them together account for the preemption; or NULL. */
static const struct tl_rival *choose_rival(struct tl_chain_walk *following) {
    struct tl_explanation *link = following->link;
    const struct tl_capture *capture = following->explainer->capture;
    const struct tl_rival *first = NULL;
    uint64_t threads_ns = 0;
    size_t count = 0;
    TL_EACH (rival, &link->rivals) {
        if (rival->kind != TL_RIVAL_THREAD) continue;
        if (!count++) first = rival;
        threads_ns += tl_capture_ns(capture, rival->time);
    }
    if (!first) return NULL;
    uint64_t first_ns = tl_capture_ns(capture, first->time);
    uint64_t whole_ns = link->evidence.part_ns[TL_PART_PREEMPTED];
    if (first_ns > whole_ns / 2) return first;
    if (link->is_yielding && first_ns > threads_ns / 2 &&
        first->time > link->rivals.items[0].time / YIELDED_SHARE)
        return first;
    if (threads_ns <= whole_ns / 2) return NULL;

    link->end = TL_END_SEVERAL;
    link->sharers = count;
    struct tl_explanation pool = {0};
    uint64_t pooled_ns = 0;
    count = 0;
    TL_EACH (rival, &link->rivals) {
        if (rival->kind != TL_RIVAL_THREAD || ++count > TL_MOST_POOLED_THREADS) continue;
        tl_calls times = runs_of(rival);
        tl_pool_times(following, &pool, &times);
        pooled_ns += tl_capture_ns(capture, rival->time);
    }
    const char *culprit = tl_culprit_of_pool(following, &pool);
    link->shared_culprit = pooled_ns > threads_ns / 2 ? culprit : NULL;
    return link->shared_culprit ? first : NULL;
}

static void keep_chief_rivals(tl_rivals *rivals) {
    tl_rivals kept = {0};
    for (size_t i = 0; i < TL_MIN(rivals->count, (size_t)MOST_RIVALS); i++) {
        struct tl_rival rival = rivals->items[i];
        rival.name = rival.name ? tl_strdup(rival.name) : NULL;
        rival.runs = (tl_intervals){0};
        TL_PUSH(&kept, rival);
    }
    tl_rivals_release(rivals);
    *rivals = kept;
}

void tl_follow_cpu(struct tl_chain_walk *following) {
    struct tl_explanation *link = following->link;
    link->rivals =
        tl_rivals_of(following->explainer->capture, link->call.thread, &link->evidence.preemptions);
    link->end =
        link->rivals.count && link->rivals.items[0].kind != TL_RIVAL_THREAD ? TL_END_OUTSIDE : TL_END_UNCLEAR;
    const struct tl_rival *rival = choose_rival(following);
    tl_calls times = rival && tl_may_follow(following, rival->thread) ? runs_of(rival) : (tl_calls){0};
    keep_chief_rivals(&link->rivals);
    if (!times.count) return;
    struct tl_explanation *next = tl_add_link(following, "cpu", &times, tl_no_baseline(following));
    if (tl_lacks_samples(next)) tl_guess_culprit(following->explainer, next, 0, false);
    /* One of several stands for them all only if it did the same as they. */
    if (!link->sharers || (next->culprit && strcmp(next->culprit, link->shared_culprit) == 0)) return;
    tl_explanation_release(next);
    tl_free(next);
    link->next = NULL;
}
