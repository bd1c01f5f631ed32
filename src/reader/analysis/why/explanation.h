/* Says why one call took longer than a typical one. docs/why.md defines the terms. */
#ifndef TL_READER_ANALYSIS_WHY_EXPLANATION_H
#define TL_READER_ANALYSIS_WHY_EXPLANATION_H

#include "reader/analysis/combined/activity.h"
#include "reader/analysis/stacks/stack_functions.h"
#include "reader/analysis/why/evidence.h"
#include "reader/analysis/why/surroundings.h"

/* Serves any number of calls of one subject, on one thread at a time. */
struct tl_explainer {
    const struct tl_capture *capture;
    struct tl_stack_functions functions;
    struct tl_evidence typical;
    uint64_t p50_ns;
};

/* A child span or a sampled function, with all that it calls. */
struct tl_excess {
    const char *name;
    uint64_t ns, typical_ns;
    uint64_t count;       /* of calls or samples */
    double typical_count; /* for a child: how many calls of it lie in a typical call */
};

typedef TL_ARRAY(struct tl_excess) tl_excesses;

/* The functions of a stack, innermost first. */
typedef TL_ARRAY(const char *) tl_stack_names;

struct tl_wait {
    uint64_t ns, count;
    const char *call;     /* where it entered the C library, or NULL */
    tl_stack_names stack; /* from that call outwards; empty if there was none */
};

/* Its names live as long as the capture. */
struct tl_explanation {
    struct tl_finished_call call;
    struct tl_evidence evidence;
    tl_call_values values;
    struct tl_activity activity;
    bool heap_is_late; /* its allocations are not yet in the capture, so `activity` has none */
    struct tl_polled_growth polled;

    /* If the call is hardly slower than the median, there is nothing to compare, and all its time is excess.
     */
    bool is_slow;
    uint64_t typical_ns[TL_PARTS], excess_ns[TL_PARTS], total_excess_ns;
    enum tl_part cause;
    bool ran_long;                /* whatever the cause, it would have been slow by its running time alone */
    const char *culprit;          /* or NULL */
    tl_stack_names culprit_stack; /* from the culprit outwards, if stacks showed it */
    const char *culprit_callee;   /* the function of the C library in which it spent that time, or NULL */

    /* The few children and functions that matter, the greatest first. */
    tl_excesses children, functions;
    TL_ARRAY(struct tl_wait) waits;

    char *sentence;
    char *advice; /* what to record or try next, or NULL */
};

/* Borrows the capture. */
struct tl_explainer tl_explainer_new(const struct tl_capture *capture, const struct tl_ranking *ranking);
void tl_explainer_release(struct tl_explainer *explainer);

/* Any finished call will do. */
struct tl_explanation tl_explain(struct tl_explainer *explainer, const struct tl_finished_call *call);
void tl_explanation_release(struct tl_explanation *explanation);

/* Such as "blocked". */
const char *tl_part_name(enum tl_part part);

#endif
