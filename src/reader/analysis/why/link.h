/* One link of a chain: a thread, some of its time, and why that was longer than in a typical call.
 * docs/why.md defines the terms. */
#ifndef TL_READER_ANALYSIS_WHY_LINK_H
#define TL_READER_ANALYSIS_WHY_LINK_H

#include "reader/analysis/combined/activity.h"
#include "reader/analysis/stacks/stack_functions.h"
#include "reader/analysis/why/surroundings.h"
#include "reader/analysis/why/typical.h"

/* Serves any number of calls of one subject, on one thread at a time. */
struct tl_explainer {
    const struct tl_capture *capture;
    struct tl_evidence_source source;
    struct tl_stack_functions functions;
    struct tl_typical typical;
    struct tl_typical nothing; /* for a link that typical calls lack */
    uint64_t p50_ns;
    uint64_t sample_period_ns; /* 1 more than it, once it has been looked up */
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

/* The watched wait that has most of a link's excess. */
struct tl_holdup {
    bool is_known;
    struct tl_wait_event wait; /* it owns its name */
    enum tl_futex_use use;
    enum tl_runtime_lock runtime_lock;
};

static inline bool tl_is_held_in_runtime(const struct tl_holdup *holdup) {
    return holdup->runtime_lock == TL_PYTHON_GIL || holdup->runtime_lock == TL_JAVA_MONITOR;
}

/* The explanation of a call is the first link of its chain. Its names live as long as the capture. */
struct tl_explanation {
    struct tl_finished_call call; /* a later link has just a thread and the start of its time */
    const char *through;          /* how it held up the link before; NULL for the first */
    struct tl_evidence evidence;
    tl_call_values span_values; /* of `evidence.enclosing[0]` */
    /* If that has none: the site of the outermost enclosing span that has values, or 0. */
    uint32_t inner_span;
    tl_call_values inner_values;

    /* If the call is hardly slower than the median, there is nothing to compare, and all its time is excess.
     */
    bool is_slow;
    uint64_t typical_ns[TL_PARTS], excess_ns[TL_PARTS], total_excess_ns;
    enum tl_part cause;
    bool ran_long;         /* whatever the cause, it would have been slow by its running time alone */
    bool is_stretched;     /* the cause is its work or its wait, although it was preempted for longer */
    bool is_yielding;      /* it spun on sched_yield */
    uint64_t major_faults; /* if it was blocked by them: how many its process took */
    const char *culprit;   /* or NULL */
    tl_stack_names culprit_stack;       /* from the culprit outwards, if stacks showed it */
    const struct tl_site *culprit_span; /* the deepest child that holds most of the excess, or NULL */
    const char *culprit_callee; /* the function of the C library in which it spent that time, or NULL */
    bool is_callee_a_helper;    /* that is the program's own function, in which other kinds of wait end too */
    const char *caller;         /* tells this wait from others in the same culprit; or NULL */
    bool is_guess;              /* the culprit rests on too few samples, or on the stack of the wake */
    const char *woke_in;        /* if there is not even a guess: where it ended the wait; or NULL */

    /* The few children and functions that matter, the greatest first. */
    tl_excesses children, functions;
    TL_ARRAY(struct tl_wait) waits;

    struct tl_holdup holdup;
    tl_rivals rivals;            /* if it was preempted: the few with most time, without their runs */
    struct tl_explanation *next; /* NULL for the root */
    size_t relays;               /* the threads that only handed the wake of `next` on */
    enum tl_chain_end end;       /* for the root */
    size_t sharers;              /* if several threads held it up: how many */
    const char *shared_culprit;  /* where those mostly were, or NULL */

    /* The rest is for the first link only. */
    tl_call_values values;
    struct tl_activity activity;
    bool heap_is_late; /* its allocations are not yet in the capture, so `activity` has none */
    struct tl_polled_growth polled;
    char *advice; /* what to record or try next, or NULL */
};

static inline const struct tl_explanation *tl_root_of(const struct tl_explanation *link) {
    while (link->next) link = link->next;
    return link;
}

/* Its link releases it. */
struct tl_holdup tl_holdup_of(struct tl_explainer *explainer, const struct tl_wait_event *wait);

/* Reads the values of the spans that the link's evidence lies in. */
void tl_find_span_values(const struct tl_explainer *explainer, struct tl_explanation *link);

/* Releases the later links too. */
void tl_explanation_release(struct tl_explanation *explanation);

/* Such as "blocked". */
const char *tl_part_name(enum tl_part part);

#endif
