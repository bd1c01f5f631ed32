#include "reader/analysis/why/account.h"

#include "core/base/text.h"
#include "reader/analysis/common/system_code.h"
#include "reader/analysis/why/blame.h"
#include "reader/analysis/why/way.h"

/* Sharing a core makes work up to so many times as long. */
enum { ORDINARY_SLOWDOWN = 4 };
/* A later link's usual work may be unknown, so beyond these its lack of a CPU is the greater fault. */
enum { MOST_SLOWDOWN_OF_LINK = 8, MOST_SLOWDOWN_OF_LONG_WORK = 32, LONG_WORK_NS = 25000000 };
/* The scheduler does not keep taking the CPU from a thread that has had it for so short a time. */
enum { FEWEST_YIELDS = 4, LONGEST_RUN_BETWEEN_YIELDS_NS = 50000 };
enum { LEAST_RUNNING_SHARE = 100, MOST_YIELD_DEPTH = 32 };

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
    link->ran_long = link->is_slow &&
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

/* Whether the extra work made it slower, by a greater factor, than sharing the CPU did. */
static bool work_outweighs_preemption(const struct tl_explainer *explainer,
                                      const struct tl_explanation *link) {
    const struct tl_evidence *evidence = &link->evidence;
    uint64_t running_ns = evidence->part_ns[TL_PART_RUNNING];
    if (!link->is_slow || !link->excess_ns[TL_PART_RUNNING]) return false;
    uint64_t usual_ns = link->through
                            ? explainer->p50_ns
                            : TL_MAX(link->typical_ns[TL_PART_RUNNING] + link->typical_ns[TL_PART_UNKNOWN],
                                     explainer->p50_ns / LEAST_RUNNING_SHARE);
    double work = 1 + (double)link->excess_ns[TL_PART_RUNNING] / (double)TL_MAX(usual_ns, 1U);
    double slowdown = 1 + (double)link->excess_ns[TL_PART_PREEMPTED] / (double)running_ns;
    if (link->through &&
        slowdown > (running_ns < LONG_WORK_NS ? MOST_SLOWDOWN_OF_LINK : MOST_SLOWDOWN_OF_LONG_WORK))
        return false;
    /* A preemption itself adds a little running time, so short work has to win by a wide margin. */
    bool is_plain = slowdown <= ORDINARY_SLOWDOWN && evidence->samples >= TL_FEWEST_TELLING_SAMPLES;
    return work > (is_plain ? slowdown : slowdown * slowdown);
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
    } else if (link->cause == TL_PART_PREEMPTED && work_outweighs_preemption(explainer, link)) {
        link->cause = TL_PART_RUNNING;
        link->is_stretched = true;
    }
}

void tl_judge_evidence(struct tl_explainer *explainer, struct tl_explanation *link,
                       struct tl_baseline baseline) {
    find_cause(explainer, link, baseline);
    tl_assign_blame(explainer, link, baseline);
}

/* The major faults of the process, if they can be what blocked the thread; else 0. */
static uint64_t find_major_faults(const struct tl_capture *capture, const struct tl_explanation *link,
                                  const struct tl_finished_call *times, size_t count) {
    const struct tl_evidence *evidence = &link->evidence;
    uint64_t half_ns = evidence->part_ns[TL_PART_BLOCKED] / 2;
    if (link->cause != TL_PART_BLOCKED || evidence->unwatched_ns <= half_ns) return 0;
    TL_EACH (weighed, &evidence->stacks[TL_PART_BLOCKED].stacks)
        if (weighed->weight.amount > half_ns && tl_way_of_stack(capture, weighed->stack)) return 0;
    uint64_t faults =
        tl_polled_growth_between(capture, times->thread, times->start, tl_call_end(&times[count - 1]))
            .of[TL_POLLED_MAJOR_FAULTS];
    /* A fault may block a few times, as it reads ahead. */
    return faults >= evidence->unwatched_stays / 4 ? faults : 0;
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
    link->span_values = tl_open_span_values(explainer->capture, &link->evidence.outermost);
}
