#include "reader/analysis/why/advice.h"

#include "code/symbols/module.h"
#include "core/base/text.h"
#include "core/capture/event_walk.h"
#include "reader/analysis/combined/measuring_cost.h"
#include "reader/analysis/why/blame.h"
#include "reader/analysis/why/way.h"

#include <inttypes.h>

enum { NS_PER_S = 1000000000, MOST_PEEKED_SAMPLES = 1000 };

#define THIN "The evidence is too thin to name a culprit: "

static const char *opening(const struct tl_explanation *link) {
    return !link->culprit ? THIN : link->is_guess ? "That place is a guess: " : "To see further: ";
}

/* 0 if the capture has no samples. */
static uint64_t sample_period_ns(struct tl_explainer *explainer) {
    if (explainer->sample_period_ns) return explainer->sample_period_ns - 1;
    struct tl_event_walk *walk =
        tl_event_walk_new(explainer->capture, &TL_SELECT_ALL, TL_EVENT_BIT(TL_EVENT_SAMPLE));
    uint64_t period_ns = 0;
    const struct tl_event *event;
    for (size_t i = 0; !period_ns && i < MOST_PEEKED_SAMPLES && (event = tl_event_walk_next(walk)); i++)
        if (event->sample.stack) period_ns = TL_MIN(event->sample.period, NS_PER_S);
    tl_event_walk_free(walk);
    explainer->sample_period_ns = period_ns + 1;
    return period_ns;
}

/* A rate that is well above the capture's and gives enough samples in that much running time; or 0. */
static unsigned better_rate(struct tl_explainer *explainer, uint64_t running_ns) {
    static const unsigned rates[] = {10000, 20000};
    /* Timers fire at most once a kernel tick, whatever the rate. */
    if (tl_capture_switch_resolution_ns(explainer->capture)) return 0;
    uint64_t period_ns = sample_period_ns(explainer);
    for (size_t i = 0; i < TL_COUNT(rates); i++) {
        uint64_t wanted_ns = NS_PER_S / rates[i];
        if ((!period_ns || period_ns > wanted_ns * 3 / 2) &&
            running_ns >= TL_FEWEST_TELLING_SAMPLES * wanted_ns)
            return rates[i];
    }
    return 0;
}

/* With a space in front, or "" if nothing would help. Hooks show nothing within a call of the C library. */
static char *ask_for_detail(const struct tl_capture *capture, const struct tl_explanation *link,
                            unsigned rate) {
    const struct tl_site *site = tl_capture_site(capture, link->call.site);
    if (tl_is_runtime_name(tl_capture_module(capture, site->module)->name))
        return rate ? tl_format(" Record again with --sample %u.", rate) : tl_strdup("");
    const char *caller = link->culprit ? link->culprit : "it";
    if (!rate) return tl_format(" Record again and hook the functions that %s calls with -f.", caller);
    return tl_format(" Record again with --sample %u, or hook the functions that %s calls with -f.", rate,
                     caller);
}

static char *ask_for_samples(struct tl_explainer *explainer, const struct tl_explanation *link) {
    const struct tl_evidence *evidence = &link->evidence;
    uint64_t running_ns = evidence->part_ns[TL_PART_RUNNING];
    unsigned rate = better_rate(explainer, running_ns);
    char *faster = rate ? tl_format("with --sample %u, or ", rate) : tl_strdup("");
    char *remedy = ask_for_detail(explainer->capture, link, rate);
    char *advice;
    if (evidence->unsampled_ns > running_ns / 2)
        advice =
            tl_format("%sfew samples found it outside the kernel. Record again %swith kernel stacks: see "
                      "'tickline doctor'.",
                      link->culprit ? "That place is a guess: " : THIN, faster);
    else
        advice =
            tl_format("%s%" PRIu64 " sample%s fell in %s.%s", opening(link), evidence->samples,
                      evidence->samples == 1 ? "" : "s", link->through ? "that time" : "this call", remedy);
    tl_free(faster);
    tl_free(remedy);
    return advice;
}

static char *advise_running(struct tl_explainer *explainer, const struct tl_explanation *link) {
    const struct tl_evidence *evidence = &link->evidence;
    struct tl_selection range = {link->call.start, tl_call_end(&link->call), .threads = &link->call.thread,
                                 .thread_count = 1};
    if (evidence->child_calls && tl_measuring_cost_of(explainer->capture, &range, evidence->child_calls).ns >
                                     link->excess_ns[TL_PART_RUNNING] / 2)
        return tl_format("Much of that is the cost of timing %" PRIu64
                         " calls inside it. Record again with fewer hooks%s.",
                         evidence->child_calls,
                         tl_capture_metadata(explainer->capture, "budget") ? "" : ", or with --budget 10");
    if (evidence->samples < TL_FEWEST_TELLING_SAMPLES && !tl_ran_in_calls(evidence))
        return ask_for_samples(explainer, link);
    return link->culprit ? NULL : tl_strdup("No one function holds most of it.");
}

static char *advise_blocked(const struct tl_capture *capture, const struct tl_explanation *link) {
    if (link->major_faults)
        return tl_strdup(
            "Its memory had to be read from a disk. Look for a mapped file that is not cached, or "
            "for swapping.");
    if (link->end == TL_END_MISSING)
        return tl_strdup(
            tl_capture_complete_until(capture, TL_SOURCE_WAITS) < tl_capture_length(capture)
                ? "The waits of that time had yet to be written. If the recording is still going, "
                  "ask again in a second."
                : "Some waits and wakes of that time were lost.");
    if (link->end != TL_END_UNWATCHED) return NULL;
    enum tl_way way = link->culprit_callee ? tl_way_of_call(link->culprit_callee) : TL_WAY_UNKNOWN;
    if (way == TL_WAY_SLEEP || way == TL_WAY_DISK) return NULL;
    bool has_stack = link->waits.count && link->waits.items[0].stack.count;
    const char *start =
        has_stack || link->culprit ? "To see who ended the wait, it has to be watched: " : THIN;
    if (tl_capture_progress(capture, TL_SOURCE_WAITS))
        return tl_format(
            "%sthe thread was stopped, or waited in a system call that is not watched, such as one "
            "that does not go through the C library.",
            start);
    return tl_format(
        "%sthe capture has no waits and wakes%s. 'tickline record' takes them when it launches a "
        "program, or attaches with --waits, unless the program is in Go.",
        start, has_stack ? "" : ", and so no stack for a wait under about 10 ms");
}

const struct tl_rival *tl_chief_rival(const struct tl_capture *capture, const struct tl_explanation *link) {
    const struct tl_rival *first = link->rivals.count ? link->rivals.items : NULL;
    return first && tl_capture_ns(capture, first->time) > link->evidence.part_ns[TL_PART_PREEMPTED] / 2
               ? first
               : NULL;
}

static char *advise_preempted(const struct tl_capture *capture, const struct tl_explanation *link) {
    const struct tl_evidence *evidence = &link->evidence;
    const struct tl_rival *rival = tl_chief_rival(capture, link);
    uint64_t half_ns = evidence->part_ns[TL_PART_PREEMPTED] / 2;
    if (rival ? rival->kind == TL_RIVAL_HOST : evidence->stolen_ns > half_ns)
        return tl_strdup(
            "The program is not at fault. Look for a crowded host, or an instance that is out of "
            "CPU credit.");
    if (rival && rival->kind == TL_RIVAL_QUOTA)
        return tl_strdup("Raise the cgroup's cpu.max, or run fewer threads at once.");
    if (link->end == TL_END_SEVERAL)
        return tl_strdup("The program has more busy threads than CPUs for them.");
    bool is_guess = link->culprit_stack.count && evidence->samples < TL_FEWEST_TELLING_SAMPLES &&
                    evidence->late_ns <= half_ns;
    const char *doubt = is_guess ? " The place is a guess from very few samples." : "";
    if (link->rivals.count) return tl_format("Look for a busy machine or a shared core.%s", doubt);
    return tl_format("%s Look for a busy machine, a shared core or a CPU quota.%s",
                     tl_capture_switch_resolution_ns(capture)
                         ? "Without perf events, who had the CPU is not known: see 'tickline doctor'."
                         : "The capture does not show who had the CPU.",
                     doubt);
}

static const char *explain_blindness(enum tl_blindness blindness) {
    switch (blindness) {
    case TL_BLIND_ROUGH:
        return "without perf events, time off the CPU is placed too roughly for so short a time. See "
               "'tickline doctor'.";
    case TL_BLIND_NO_SWITCHES:
        return "the capture has no context switches. Record with 'tickline record', and without --sample 0.";
    case TL_BLIND_LATE:
        return "the context switches of that time had yet to be written. If the recording is still going, "
               "ask again in a second.";
    case TL_BLIND_UNFOLLOWED: return "the thread's context switches were not being followed then.";
    default: return "the context switches of that time were lost.";
    }
}

static char *advise_unknown(const struct tl_evidence *evidence) {
    if (tl_is_mostly_away(evidence))
        return tl_strdup("To see what ran meanwhile, give its time to 'tickline report --since --until'.");
    if (!tl_is_mostly_unproven(evidence)) return NULL;
    return tl_format("The evidence is too thin to tell running from waiting: %s",
                     explain_blindness(evidence->blindness));
}

char *tl_advice_for(struct tl_explainer *explainer, const struct tl_explanation *root) {
    switch (root->cause) {
    case TL_PART_RUNNING: return advise_running(explainer, root);
    case TL_PART_BLOCKED: return advise_blocked(explainer->capture, root);
    case TL_PART_PREEMPTED: return advise_preempted(explainer->capture, root);
    case TL_PART_GC: return NULL;
    case TL_PART_PROFILER:
        if (root->evidence.was_being_hooked && !root->evidence.had_full_ring)
            return tl_strdup(
                "The program is not at fault: tickline was preparing code that it had not met before.");
        /* With --drop, a full ring holds nobody up. */
        return tl_format("The program is not at fault. If this recurs, hook fewer functions%s.",
                         root->evidence.had_full_ring ? ", or record with --drop" : "");
    default: return advise_unknown(&root->evidence);
    }
}
