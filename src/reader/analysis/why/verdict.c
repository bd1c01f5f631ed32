#include "reader/analysis/why/verdict.h"

#include "code/symbols/plain_name.h"
#include "core/base/text.h"
#include "reader/analysis/combined/measuring_cost.h"
#include "reader/analysis/why/blame.h"

#include <fnmatch.h>
#include <inttypes.h>

/* A call is blamed on page faults if it has one for every so many nanoseconds of its running time. */
enum { NS_A_FAULT = 5000, NS_A_FAULT_IN_KERNEL = 20000 };

#define THIN "The evidence is too thin to name a culprit: "

static const char *way_of_waiting(const char *call) {
    static const struct {
        const char *pattern, *words;
    } ways[] = {
        {"*sleep*", "slept"},
        {"*mutex*lock*", "waited for a lock"},
        {"*rwlock*", "waited for a lock"},
        {"*flock*", "waited for a lock"},
        {"std::*lock*", "waited for a lock"},
        {"*cond*wait*", "waited for another thread"},
        {"std::sync::*", "waited for another thread"},
        {"std::*future*", "waited for another thread"},
        {"*join*", "waited for another thread"},
        {"*sync*", "waited for a disk"},
        {"*thread*", "was blocked"},
        {"*read*", "waited for input"},
        {"*recv*", "waited for input"},
        {"*write*", "waited to write"},
        {"*send*", "waited to write"},
    };
    for (size_t i = 0; i < TL_COUNT(ways); i++)
        if (!fnmatch(ways[i].pattern, call, FNM_CASEFOLD)) return ways[i].words;
    return "was blocked";
}

static char *tell_blocked(struct tl_explanation *why, const char *place) {
    const struct tl_wait *wait = why->waits.count ? why->waits.items : NULL;
    const char *call = why->culprit_callee;
    if (!call && wait && wait->ns > why->evidence.part_ns[TL_PART_BLOCKED] / 2) call = wait->call;
    if (call) {
        char *plain = tl_plain_name(call);
        char *text = tl_format("It %s in %s%s%s", way_of_waiting(plain), plain,
                               why->culprit ? ", under " : "", why->culprit ? why->culprit : "");
        tl_free(plain);
        return text;
    }
    if (wait && !wait->stack.count)
        why->advice = tl_format("%swaits under about 10 ms have no stack. Record again and "
                                "hook what may wait, as with -f read -f write -f pthread_mutex_lock.",
                                why->culprit ? "To see further: " : THIN);
    uint64_t waits = why->evidence.stays[TL_PART_BLOCKED];
    return waits > 1 ? tl_format("It was blocked %" PRIu64 " times%s", waits, place)
                     : tl_format("It was blocked%s", place);
}

static char *ask_for_samples(const struct tl_explanation *why) {
    uint64_t samples = why->evidence.samples;
    return tl_format("%s%" PRIu64
                     " sample%s fell in this call. Record again with --sample 10000, or hook the "
                     "functions that it calls with -f.",
                     why->culprit ? "To see further: " : THIN, samples, samples == 1 ? "" : "s");
}

static char *tell_running(const struct tl_capture *capture, struct tl_explanation *why, const char *place) {
    const struct tl_evidence *evidence = &why->evidence;
    uint64_t running_ns = evidence->part_ns[TL_PART_RUNNING];
    uint64_t faults = why->polled.of[TL_POLLED_MINOR_FAULTS] + why->polled.of[TL_POLLED_MAJOR_FAULTS];
    bool in_kernel = evidence->unsampled_ns > running_ns / 2;
    bool is_faulting = faults > running_ns / (in_kernel ? NS_A_FAULT_IN_KERNEL : NS_A_FAULT);
    struct tl_selection range = {why->call.start, tl_call_end(&why->call), .threads = &why->call.thread,
                                 .thread_count = 1};
    if (evidence->child_calls &&
        tl_measuring_cost_of(capture, &range, evidence->child_calls).ns > why->excess_ns[TL_PART_RUNNING] / 2)
        why->advice = tl_format("Much of that is the cost of timing %" PRIu64
                                " calls inside it. Record again with fewer hooks, or with --budget 10.",
                                evidence->child_calls);
    else if (in_kernel && evidence->samples < TL_FEWEST_TELLING_SAMPLES)
        why->advice =
            tl_format("%sfew samples found it outside the kernel. Record again with --sample 10000, "
                      "or with kernel stacks: see 'tickline doctor'.",
                      why->culprit ? "That place is a guess: " : THIN);
    else if (evidence->samples < TL_FEWEST_TELLING_SAMPLES)
        why->advice = ask_for_samples(why);
    else if (!why->culprit)
        why->advice = tl_strdup("No one function holds most of it.");

    if (is_faulting)
        return tl_format("It ran%s while its process took about %" PRIu64 " page faults", place, faults);
    if (in_kernel) return tl_format("It ran%s, mostly in the kernel", place);
    if (!why->culprit || !why->culprit_callee) return tl_format("It ran on the CPU%s", place);
    char *plain = tl_plain_name(why->culprit_callee);
    char *text = tl_format("It ran in %s, under %s", plain, why->culprit);
    tl_free(plain);
    return text;
}

static char *tell_preempted(struct tl_explanation *why, const char *place) {
    if (why->evidence.stolen_ns > why->evidence.part_ns[TL_PART_PREEMPTED] / 2) {
        why->advice = tl_strdup("The program is not at fault. Look for a crowded host, or an instance that "
                                "is out of CPU credit.");
        return tl_format("It was running%s, but the host of this virtual machine took its CPU away", place);
    }
    bool is_guess = why->culprit && why->evidence.samples < TL_FEWEST_TELLING_SAMPLES;
    why->advice = tl_format("Look for a busy machine, a shared core or a CPU quota.%s",
                            is_guess ? " The place is a guess from very few samples." : "");
    if (why->ran_long) return tl_format("It ran long%s, and other work kept taking its CPU", place);
    return tl_format("It was ready to run%s, but other work had its CPU", place);
}

static const char *explain_blindness(enum tl_blindness blindness) {
    switch (blindness) {
    case TL_BLIND_ROUGH:
        return "without perf events, waits are placed too roughly for so short a call. See 'tickline "
               "doctor'.";
    case TL_BLIND_NO_SWITCHES:
        return "the capture has no context switches. Record with 'tickline record', and without --sample 0.";
    case TL_BLIND_LATE:
        return "the context switches of that time had yet to be written. If the recording is still going, "
               "ask again in a second.";
    case TL_BLIND_UNFOLLOWED: return "the thread's context switches were not being followed then.";
    default: return "the context switches of that time were lost.";
    }
}

static char *tell_unknown(struct tl_explanation *why, const char *place) {
    const struct tl_evidence *evidence = &why->evidence;
    if (evidence->away_ns > evidence->part_ns[TL_PART_UNKNOWN] / 2) {
        why->advice =
            tl_strdup("To see what ran meanwhile, give its time to 'tickline report --since --until'.");
        return tl_strdup("It was suspended, on another thread, or tied to none");
    }
    if (!tl_is_mostly_unproven(evidence))
        return tl_format("It was off the CPU%s, for a reason that the capture does not hold", place);
    why->advice = tl_format("The evidence is too thin to tell running from waiting: %s",
                            explain_blindness(evidence->blindness));
    return why->culprit ? tl_format("It ran or waited%s", place) : tl_strdup("The cause is unknown");
}

static char *tell(const struct tl_capture *capture, struct tl_explanation *why, const char *place) {
    switch (why->cause) {
    case TL_PART_RUNNING: return tell_running(capture, why, place);
    case TL_PART_BLOCKED: return tell_blocked(why, place);
    case TL_PART_PREEMPTED: return tell_preempted(why, place);
    case TL_PART_GC:
        return tl_format("The garbage collector stopped it%s, to collect generation %u", place,
                         why->evidence.gc_generation);
    case TL_PART_PROFILER:
        why->advice =
            tl_strdup("The program is not at fault. If this recurs, hook fewer functions, or record "
                      "with --drop.");
        return tl_strdup("tickline itself held it up");
    default: return tell_unknown(why, place);
    }
}

void tl_give_verdict(const struct tl_capture *capture, struct tl_explanation *why) {
    char *place = why->culprit ? tl_format(" in %s", why->culprit) : tl_strdup("");
    char *what = tell(capture, why, place);
    double share = (double)why->excess_ns[why->cause] / (double)TL_MAX(why->total_excess_ns, 1U);
    why->sentence = tl_format("%s: %.0f%% of %s.", what, 100 * share,
                              why->is_slow ? "the extra time" : "its time, which is about the usual");
    tl_free(what);
    tl_free(place);
}
