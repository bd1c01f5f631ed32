#include "reader/analysis/why/account.h"

#include "core/base/text.h"
#include "reader/analysis/common/system_code.h"
#include "reader/analysis/why/blame.h"
#include "reader/analysis/why/way.h"

#include <string.h>

/* Sharing a core makes work up to so many times as long. */
enum { ORDINARY_SLOWDOWN = 4 };
/* Beyond these, the lack of a CPU is the greater fault, whatever else the thread did. */
enum { MOST_SLOWDOWN = 8, MOST_SLOWDOWN_OF_LONG_WORK = 32, LONG_WORK_NS = 20000000 };
enum { ORDINARY_LATENESS_NS = 8000000 };
/* A preemption leaves cold caches, which can add about this much running time to any call. */
enum { RESUMING_NS = 100000 };
enum { LONGEST_FAULT_NS = 20000000 };
/* The scheduler does not keep taking the CPU from a thread that has had it for so short a time. */
enum { FEWEST_YIELDS = 4, LONGEST_RUN_BETWEEN_YIELDS_NS = 50000 };
enum { LEAST_RUNNING_SHARE = 100, LEAST_RUNNING_SHARE_OF_LINK = 10, MOST_YIELD_DEPTH = 32 };

static void compare_parts(const struct tl_explainer *explainer, struct tl_explanation *link,
                          struct tl_baseline baseline) {
    link->cause = TL_PART_RUNNING;
    link->total_excess_ns = 0;
    for (enum tl_part part = 0; part < TL_PARTS; part++) {
        uint64_t ns = link->evidence.part_ns[part];
        link->typical_ns[part] =
            (uint64_t)((double)baseline.typical->evidence.part_ns[part] * baseline.scale);
        link->excess_ns[part] = ns - TL_MIN(ns, link->typical_ns[part]);
        link->total_excess_ns += link->excess_ns[part];
        if (link->excess_ns[part] > link->excess_ns[link->cause]) link->cause = part;
    }
    link->ran_long = link->is_slow && link->excess_ns[TL_PART_RUNNING] > RESUMING_NS &&
                     link->excess_ns[TL_PART_RUNNING] > TL_MAX(explainer->p50_ns, link->total_excess_ns / 20);
    if (!link->total_excess_ns) link->cause = TL_PART_UNKNOWN;
}

static bool is_in_yield(const struct tl_capture *capture, uint32_t stack) {
    const struct tl_stack_record *link = tl_capture_stack(capture, stack);
    for (size_t depth = 0; link->id && depth < MOST_YIELD_DEPTH; depth++) {
        const struct tl_stack_frame_record *frame = tl_capture_stack_frame(capture, link->stack_frame);
        if (tl_ends_with(frame->function, "sched_yield")) return true;
        if (!tl_is_system_code(capture, frame)) break;
        link = tl_capture_stack(capture, link->caller);
    }
    return false;
}

/* An ordinary user's samples miss the system call itself, so a fair part of them is enough. */
static bool spins_on_yield(const struct tl_capture *capture, const struct tl_evidence *evidence) {
    uint64_t preemptions = evidence->stays[TL_PART_PREEMPTED];
    if (preemptions >= FEWEST_YIELDS && !evidence->late_ns && !evidence->unproven_ns &&
        !evidence->stolen_ns &&
        evidence->part_ns[TL_PART_RUNNING] / preemptions < LONGEST_RUN_BETWEEN_YIELDS_NS)
        return true;
    uint64_t yielding = 0;
    TL_EACH (weighed, &evidence->stacks[TL_PART_RUNNING].stacks)
        if (is_in_yield(capture, weighed->stack)) yielding += weighed->weight.count;
    return yielding && yielding >= evidence->samples / 4;
}

/* The running time to expect. Where typical calls lack a later link, the median call stands in for it. */
static uint64_t usual_running_ns(const struct tl_explainer *explainer, const struct tl_explanation *link) {
    uint64_t ns = link->typical_ns[TL_PART_RUNNING] + link->typical_ns[TL_PART_UNKNOWN];
    if (!link->through) return TL_MAX(ns, explainer->p50_ns / LEAST_RUNNING_SHARE);
    return ns ? TL_MAX(ns, explainer->p50_ns / LEAST_RUNNING_SHARE_OF_LINK) : explainer->p50_ns;
}

/* By what factor the link's excess in that part made it slower. */
static double growth(const struct tl_explanation *link, enum tl_part part, uint64_t usual_ns) {
    return 1 + (double)link->excess_ns[part] / (double)TL_MAX(usual_ns, 1U);
}

/* Whether the extra work made it slower, by a greater factor, than sharing the CPU did. */
static bool work_outweighs_preemption(const struct tl_explainer *explainer,
                                      const struct tl_explanation *link) {
    uint64_t running_ns = link->evidence.part_ns[TL_PART_RUNNING];
    double work = growth(link, TL_PART_RUNNING, usual_running_ns(explainer, link));
    double slowdown = growth(link, TL_PART_PREEMPTED, running_ns);
    if (slowdown > (running_ns < LONG_WORK_NS ? MOST_SLOWDOWN : MOST_SLOWDOWN_OF_LONG_WORK)) return false;
    /* A preemption itself adds a little running time, so short work has to win by a wide margin. */
    bool is_plain = running_ns >= LONG_WORK_NS ||
                    (slowdown <= ORDINARY_SLOWDOWN && link->evidence.samples >= TL_FEWEST_TELLING_SAMPLES);
    return work > (is_plain ? slowdown : slowdown * slowdown);
}

/* The same for an extra wait, after which the thread was only as late as any may be on a busy machine. */
static bool wait_outweighs_lateness(const struct tl_explainer *explainer, const struct tl_explanation *link) {
    const struct tl_evidence *evidence = &link->evidence;
    double slowdown = growth(link, TL_PART_PREEMPTED, evidence->part_ns[TL_PART_BLOCKED]);
    return evidence->part_ns[TL_PART_PREEMPTED] <= ORDINARY_LATENESS_NS &&
           evidence->late_ns > evidence->part_ns[TL_PART_PREEMPTED] / 2 && slowdown <= MOST_SLOWDOWN &&
           growth(link, TL_PART_BLOCKED, explainer->p50_ns) > slowdown * slowdown;
}

static void find_cause(const struct tl_explainer *explainer, struct tl_explanation *link,
                       struct tl_baseline baseline) {
    compare_parts(explainer, link, baseline);
    if (link->cause != TL_PART_RUNNING && link->cause != TL_PART_PREEMPTED) return;
    link->is_yielding = spins_on_yield(explainer->capture, &link->evidence);
    if (link->is_yielding) {
        link->ran_long = false;
        if (link->excess_ns[TL_PART_PREEMPTED] > link->excess_ns[TL_PART_RUNNING] / 4)
            link->cause = TL_PART_PREEMPTED;
    } else if (link->cause == TL_PART_PREEMPTED && link->is_slow) {
        if (wait_outweighs_lateness(explainer, link))
            link->cause = TL_PART_BLOCKED;
        else if (work_outweighs_preemption(explainer, link))
            link->cause = TL_PART_RUNNING;
        link->is_stretched = link->cause != TL_PART_PREEMPTED;
    }
}

void tl_judge_evidence(struct tl_explainer *explainer, struct tl_explanation *link,
                       struct tl_baseline baseline) {
    find_cause(explainer, link, baseline);
    tl_assign_blame(explainer, link, baseline);
}

/* Whether most of the excess is time in which the thread neither ran nor was in a wait. */
static bool may_be_paging(const struct tl_capture *capture, const struct tl_explanation *link) {
    const struct tl_evidence *evidence = &link->evidence;
    uint64_t others_ns = link->total_excess_ns - link->excess_ns[TL_PART_PREEMPTED];
    if (evidence->unaccounted_ns > TL_LONGEST_TICK_NS &&
        evidence->unaccounted_ns + evidence->unwatched_ns > others_ns / 2)
        return true;
    uint64_t half_ns = evidence->part_ns[TL_PART_BLOCKED] / 2;
    if (link->cause != TL_PART_BLOCKED || evidence->unwatched_ns <= half_ns) return false;
    TL_EACH (weighed, &evidence->stacks[TL_PART_BLOCKED].stacks)
        if (weighed->weight.amount > half_ns && tl_way_of_stack(capture, weighed->stack)) return false;
    return true;
}

/* The major faults of the process, if they can be what blocked the thread; else 0. */
static uint64_t find_major_faults(const struct tl_capture *capture, const struct tl_explanation *link,
                                  const struct tl_finished_call *times, size_t count) {
    const struct tl_evidence *evidence = &link->evidence;
    if (!may_be_paging(capture, link)) return 0;
    uint64_t faults =
        tl_polled_growth_between(capture, times->thread, times->start, tl_call_end(&times[count - 1]))
            .of[TL_POLLED_MAJOR_FAULTS];
    /* A fault may block a few times, as it reads ahead. */
    return faults >= evidence->unwatched_stays / 4 && faults >= evidence->unaccounted_ns / LONGEST_FAULT_NS
               ? faults
               : 0;
}

void tl_account_for(struct tl_explainer *explainer, struct tl_explanation *link,
                    const struct tl_finished_call *times, size_t count, struct tl_baseline baseline) {
    link->evidence = tl_evidence_of(&explainer->source, times, count, false);
    compare_parts(explainer, link, baseline);
    link->major_faults = find_major_faults(explainer->capture, link, times, count);
    if (link->major_faults) {
        tl_evidence_release(&link->evidence);
        link->evidence = tl_evidence_of(&explainer->source, times, count, true);
    }
    tl_judge_evidence(explainer, link, baseline);
    if (link->cause != TL_PART_BLOCKED) link->major_faults = 0;
    /* A stray sample in the agent says nothing of where the program faulted. */
    if (link->major_faults && link->culprit && strcmp(link->culprit, "[tickline]") == 0) {
        link->culprit = NULL;
        link->culprit_stack.count = 0;
    }
    tl_find_span_values(explainer, link);
}
