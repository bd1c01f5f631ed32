#include "reader/analysis/why/causes.h"

#include "reader/analysis/why/callers.h"

#include <stdlib.h>
#include <string.h>

/* MOST_CHILD_CALLS bounds the work when the slow calls are long ones, which may even lie within each
 * other. */
enum { MOST_GROUPED = 50, SLOWEST_TO_LEAST_SLOW = 20, MOST_CHILD_CALLS = 20000000 };

static bool stands_out(const struct tl_ranking *ranking, const struct tl_finished_call *call) {
    return call->duration / 2 >= ranking->p50 &&
           call->duration >= ranking->slowest.items[0].duration / SLOWEST_TO_LEAST_SLOW;
}

static bool are_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool are_one_verdict(const struct tl_verdict *a, const struct tl_verdict *b) {
    return a->cause == b->cause && are_equal(a->culprit, b->culprit) && are_equal(a->caller, b->caller);
}

static bool are_alike(const struct tl_cause_group *a, const struct tl_cause_group *b) {
    return a->has_chain == b->has_chain && are_one_verdict(&a->own, &b->own) &&
           are_one_verdict(&a->root, &b->root);
}

static struct tl_verdict verdict_of(const struct tl_explanation *link) {
    /* It is chance where an ordinary call was when it lost its CPU, so it has no culprit. */
    if (link->cause == TL_PART_PREEMPTED && !link->ran_long) return (struct tl_verdict){.cause = link->cause};
    return (struct tl_verdict){link->cause, link->culprit, link->caller};
}

static void group_next(struct tl_causes *causes) {
    const struct tl_explanation *why = &causes->explained.items[causes->grouped];
    struct tl_cause_group own = {verdict_of(why), verdict_of(tl_root_of(why)), why->next,
                                 .worst = causes->grouped};
    size_t index = 0;
    while (index < causes->groups.count && !are_alike(&own, &causes->groups.items[index])) index++;
    if (index == causes->groups.count) TL_PUSH(&causes->groups, own);
    causes->groups.items[index].calls++;
    causes->groups.items[index].total_ns += why->evidence.duration_ns;
    causes->grouped++;
}

static int by_falling_total(const void *left, const void *right) {
    const struct tl_cause_group *a = left;
    const struct tl_cause_group *b = right;
    return a->total_ns != b->total_ns ? TL_COMPARE(b->total_ns, a->total_ns) : TL_COMPARE(a->worst, b->worst);
}

struct tl_causes tl_causes_of(const struct tl_capture *capture, const struct tl_selection *selection,
                              const struct tl_subject *subject, size_t wanted) {
    struct tl_causes causes = {0};
    causes.ranking = tl_ranking_of(capture, selection, subject, TL_MAX(wanted, (size_t)MOST_GROUPED));
    struct tl_explainer explainer = tl_explainer_new(capture, &causes.ranking);
    uint64_t child_calls = 0;
    size_t grouped = 0;
    TL_EACH (call, &causes.ranking.slowest) {
        bool is_grouped = stands_out(&causes.ranking, call);
        if (causes.explained.count >= wanted && (!is_grouped || child_calls > MOST_CHILD_CALLS)) break;
        tl_selection_progress(selection, causes.explained.count, causes.ranking.slowest.count);
        TL_PUSH(&causes.explained, tl_explain_one_of_many(&explainer, call));
        for (const struct tl_explanation *link = &TL_LAST(&causes.explained); link; link = link->next)
            child_calls += link->evidence.child_calls;
        grouped += is_grouped;
    }
    tl_tell_callers_apart(&explainer, causes.explained.items, causes.explained.count);
    while (causes.grouped < grouped) group_next(&causes);
    TL_SORT(&causes.groups, by_falling_total);
    tl_explainer_release(&explainer);
    return causes;
}

void tl_causes_release(struct tl_causes *causes) {
    TL_EACH (why, &causes->explained) tl_explanation_release(why);
    TL_RELEASE(&causes->explained);
    TL_RELEASE(&causes->groups);
    tl_ranking_release(&causes->ranking);
}
