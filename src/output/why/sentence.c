#include "output/why/sentence.h"

#include "code/symbols/plain_name.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/why/phrases.h"
#include "output/why/wait_words.h"
#include "reader/analysis/why/advice.h"

#include <inttypes.h>

/* A call is blamed on page faults if it has one for every so many nanoseconds of its running time. */
enum { NS_A_FAULT = 5000, NS_A_FAULT_IN_KERNEL = 20000 };

static char *tell_work(const struct tl_explanation *link, const char *place) {
    const struct tl_evidence *evidence = &link->evidence;
    uint64_t running_ns = evidence->part_ns[TL_PART_RUNNING];
    uint64_t faults = link->polled.of[TL_POLLED_MINOR_FAULTS] + link->polled.of[TL_POLLED_MAJOR_FAULTS];
    bool in_kernel = evidence->unsampled_ns > running_ns / 2;
    bool in_calls = tl_ran_in_calls(evidence);
    if (link->is_yielding) return tl_format("spun on sched_yield%s", place);
    if (!in_calls && faults > running_ns / (in_kernel ? NS_A_FAULT_IN_KERNEL : NS_A_FAULT))
        return tl_format("ran%s while its process took about %" PRIu64 " page faults", place, faults);
    if (in_kernel && !in_calls) return tl_format("ran%s, mostly in the kernel", place);
    if (!link->culprit || !link->culprit_callee) return tl_format("ran on the CPU%s", place);
    char *plain = tl_plain_name(link->culprit_callee);
    char *text = tl_format("ran in %s", plain);
    tl_append_phrase(&text, ", under ", tl_culprit_phrase(link));
    tl_free(plain);
    if (in_calls && evidence->longest_path)
        tl_append_phrase(&text, ", on ", tl_strdup(evidence->longest_path));
    return text;
}

/* Who had the CPU; NULL if it is not even known that anyone had. */
static char *tell_rival(const struct tl_capture *capture, const struct tl_explanation *link) {
    const struct tl_evidence *evidence = &link->evidence;
    uint64_t half_ns = evidence->part_ns[TL_PART_PREEMPTED] / 2;
    const struct tl_rival *chief = tl_chief_rival(capture, link);
    char *who = link->next           ? tl_thread_phrase(capture, link->next->call.thread)
                : chief              ? tl_rival_phrase(capture, chief)
                : link->rivals.count ? tl_rival_phrase(capture, link->rivals.items)
                                     : NULL;
    char *text = NULL;
    if (link->next && link->sharers)
        text = tl_format("%s and %s like it had its CPU", who,
                         tl_show_amount(link->sharers - 1, "other thread", "other threads").text);
    else if (link->end == TL_END_SEVERAL)
        text = tl_format("%zu recorded threads had its CPU in turn%s%s", link->sharers,
                         link->shared_culprit ? ", mostly in " : "",
                         link->shared_culprit ? link->shared_culprit : "");
    else if (link->next || (chief && chief->kind <= TL_RIVAL_PROCESS))
        text = tl_format("%s had its CPU", who);
    else if (chief && chief->kind == TL_RIVAL_QUOTA)
        text = tl_format("%s had run out", who);
    else if (chief || evidence->stolen_ns > half_ns)
        text = tl_strdup("the host of this virtual machine took its CPU away");
    else if (who)
        text = tl_format("other work had its CPU, such as %s", who);
    else if (evidence->late_by_socket_ns <= half_ns)
        text = tl_strdup(evidence->late_ns > half_ns ? "it did not get a CPU" : "other work had its CPU");
    tl_free(who);
    return text;
}

static char *tell_preempted(const struct tl_capture *capture, const struct tl_explanation *link,
                            const char *place) {
    char *rival = tell_rival(capture, link);
    if (!rival)
        return tl_format("ran late after a wake%s, for want of a CPU or through a delay in the network stack",
                         place);
    char *text = link->is_yielding ? tl_format("kept yielding%s, and %s", place, rival)
                 : link->ran_long  ? tl_format("ran long%s, and %s", place, rival)
                                   : tl_format("was ready to run%s, but %s", place, rival);
    tl_free(rival);
    return text;
}

static char *tell_collection(const struct tl_capture *capture, const struct tl_explanation *link,
                             const char *place) {
    uint32_t generation = link->evidence.gc_generation;
    if (link->through && strcmp(link->through, "gc") == 0)
        return tl_format("collected generation %u%s", generation, place);
    if (!link->next)
        return tl_format("was stopped by the garbage collector%s, to collect generation %u", place,
                         generation);
    char *collector = tl_thread_phrase(capture, link->next->call.thread);
    char *text = tl_format("waited for the garbage collector%s, which %s ran", place, collector);
    tl_free(collector);
    return text;
}

static char *tell_unknown(const struct tl_explanation *link, const char *place) {
    if (tl_is_mostly_away(&link->evidence))
        return tl_strdup("was suspended, on another thread, or tied to none");
    if (!tl_is_mostly_unproven(&link->evidence))
        return tl_format("was off the CPU%s, for a reason that the capture does not hold", place);
    return *place ? tl_format("ran or waited%s", place) : tl_strdup("was slow for an unknown cause");
}

/* Work that lost its CPU for a good part of the time would otherwise seem to explain only the rest. */
static bool is_stretched(const struct tl_explanation *link) {
    return link->is_stretched || (link->cause == TL_PART_RUNNING && link->is_slow && !link->is_yielding &&
                                  link->excess_ns[TL_PART_PREEMPTED] > link->total_excess_ns / 4);
}

/* All that follows the subject. */
static char *tell_deed(const struct tl_capture *capture, const struct tl_explanation *link) {
    char *place = tl_place_phrase(link);
    char *text;
    switch (link->cause) {
    case TL_PART_RUNNING: text = tell_work(link, place); break;
    case TL_PART_BLOCKED: text = tl_tell_wait(capture, link); break;
    case TL_PART_PREEMPTED: text = tell_preempted(capture, link, place); break;
    case TL_PART_GC: text = tell_collection(capture, link, place); break;
    case TL_PART_PROFILER: text = tl_strdup("was held up by tickline itself"); break;
    default: text = tell_unknown(link, place);
    }
    tl_free(place);
    if (!is_stretched(link)) return text;
    const uint64_t *part_ns = link->evidence.part_ns;
    double times = 1 + (double)part_ns[TL_PART_PREEMPTED] / (double)TL_MAX(part_ns[link->cause], 1U);
    tl_append_phrase(&text, ", ", tl_format("and a shared core made that %.1f times as long", times));
    return text;
}

static char *subject_of(const struct tl_capture *capture, const struct tl_explanation *link, bool with_tid) {
    char *text = with_tid ? tl_thread_phrase(capture, link->call.thread)
                          : tl_strdup(tl_thread_name(capture, link->call.thread));
    char *span = tl_span_phrase(capture, link);
    if (span) tl_append_phrase(&text, ", ", tl_format("during %s,", span));
    tl_free(span);
    return text;
}

static bool has_namesake(const struct tl_capture *capture, const struct tl_explanation *first,
                         const struct tl_explanation *link) {
    const char *name = tl_thread_name(capture, link->call.thread);
    for (const struct tl_explanation *other = first; other; other = other->next)
        if (other != link && strcmp(tl_thread_name(capture, other->call.thread), name) == 0) return true;
    return false;
}

static double share_of(const struct tl_explanation *first, const struct tl_explanation *root) {
    uint64_t ns = root->excess_ns[root->cause];
    if (is_stretched(root)) ns += root->excess_ns[TL_PART_PREEMPTED];
    return (double)TL_MIN(ns, first->total_excess_ns) / (double)TL_MAX(first->total_excess_ns, 1U);
}

char *tl_tell_link(const struct tl_capture *capture, const struct tl_explanation *first,
                   const struct tl_explanation *link) {
    char *text =
        link == first ? tl_strdup("It") : subject_of(capture, link, has_namesake(capture, first, link));
    tl_append_phrase(&text, " ", tell_deed(capture, link));
    tl_append_phrase(&text, "",
                     link->next ? tl_strdup(".")
                                : tl_format(": %.0f%% of %s.", 100 * share_of(first, link),
                                            first->is_slow  ? "the extra time"
                                            : link == first ? "its time, which is about the usual"
                                                            : "the call's time, which is about the usual"));
    return text;
}

char *tl_tell_hung_thread(const struct tl_capture *capture, const struct tl_hung_thread *hung) {
    const struct tl_explanation *link = &hung->link;
    char *text = subject_of(capture, link, true);
    if (hung->has_ended) {
        tl_append_phrase(&text, " ", tl_strdup("had ended."));
    } else if (link->holdup.is_known) {
        tl_append_phrase(&text, " ", tl_tell_open_wait(capture, link, hung->holder));
        tl_append_phrase(&text, ": ",
                         tl_format("%s%s so far.",
                                   link->holdup.wait.flags & TL_WAIT_BEGAN_EARLIER ? "over " : "",
                                   tl_show_time(link->evidence.duration_ns).text));
    } else {
        tl_append_phrase(&text, " mostly ", tell_deed(capture, link));
        tl_append_phrase(&text, "", tl_strdup("."));
    }
    if (hung->alike)
        tl_append_phrase(
            &text, " ",
            tl_format("So did %s.", tl_show_amount(hung->alike, "other thread", "other threads").text));
    return text;
}

const char *tl_tell_hang(const struct tl_hang *hang) {
    if (hang->deadlock == TL_DEADLOCK) return "The capture ends in a deadlock.";
    if (hang->deadlock == TL_LIKELY_DEADLOCK)
        return "The capture ends in a likely deadlock: some threads wait for each other, and only another "
               "one "
               "could free them.";
    if (hang->deadlock == TL_POSSIBLE_DEADLOCK)
        return "The capture may end in a deadlock: threads wait for different locks, whose holders are not "
               "known.";
    return "The capture ends while these threads still wait.";
}
