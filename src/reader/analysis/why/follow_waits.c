/* From a link that was blocked to the thread that kept it waiting. */
#include "core/capture/event_walk.h"
#include "reader/analysis/why/blame.h"
#include "reader/analysis/why/following.h"
#include "reader/analysis/why/suspects.h"

/* A link is compared with typical calls if they spend over 1/TYPICAL_SHARE of the same time in it. */
enum { TYPICAL_SHARE = 100 };
enum { MOST_COMPARED_THREADS = 4, WAKE_LEEWAY_NS = 50000 };

/* To account for most of the link's extra time takes over half of this. */
static uint64_t accountable_ns(const struct tl_explanation *link) {
    uint64_t ns = link->total_excess_ns - (link->is_stretched ? link->excess_ns[TL_PART_PREEMPTED] : 0);
    return TL_MAX(link->excess_ns[link->cause], ns / 3 * 2);
}

/* The stack of the wake that ended the portion, or 0. */
static uint32_t stack_of_wake(struct tl_explainer *explainer, const struct tl_portion *portion) {
    uint64_t leeway = tl_capture_ticks(explainer->capture, WAKE_LEEWAY_NS);
    struct tl_selection range = {.since = portion->end - TL_MIN(leeway, portion->end),
                                 .until = portion->end + TL_MIN(leeway, UINT64_MAX - portion->end),
                                 .threads = &portion->thread,
                                 .thread_count = 1,
                                 .index = explainer->source.index};
    struct tl_event_walk *walk = tl_event_walk_new(explainer->capture, &range, TL_EVENT_BIT(TL_EVENT_WAKE));
    uint32_t stack = 0;
    for (const struct tl_event *event; !stack && (event = tl_event_walk_next(walk));)
        if (event->thread == portion->thread && event->wake.key == portion->block->wait.key)
            stack = event->wake.stack;
    tl_event_walk_free(walk);
    return stack;
}

static const char *manner_of(const struct tl_explanation *link) {
    const struct tl_holdup *holdup = &link->holdup;
    if (link->cause == TL_PART_GC) return "gc";
    if (tl_is_held_in_runtime(holdup)) return "lock";
    return tl_manner_name(holdup->wait.outcome == TL_WAIT_INTERRUPTED ? TL_WAIT_SIGNAL : holdup->wait.kind,
                          holdup->use);
}

static struct tl_typical *typical_of(struct tl_chain_walk *following, const struct tl_suspect *suspect) {
    return tl_typical_wakers(&following->explainer->source, following->baseline.typical,
                             tl_place_of(suspect->longest), suspect->is_usual ? suspect->thread : 0);
}

static void follow_suspect(struct tl_chain_walk *following, const struct tl_suspects *suspects,
                           const struct tl_suspect *suspect, const tl_portions *portions) {
    struct tl_explanation *link = following->link;
    tl_calls times = tl_times_of_suspect(suspects, suspect, portions);
    if (!times.count || !tl_may_follow(following, suspect->thread)) {
        TL_RELEASE(&times);
        return;
    }
    struct tl_baseline baseline = tl_no_baseline(following);
    uint64_t typical_ns = suspect->place_ns - TL_MIN(suspect->place_ns, suspect->place_excess_ns);
    if (typical_ns > suspect->place_ns / TYPICAL_SHARE)
        baseline = tl_baseline_of(typical_of(following, suspect), typical_ns);
    struct tl_explanation *next = tl_add_link(following, manner_of(link), &times, baseline);
    if (tl_lacks_samples(next))
        tl_guess_culprit(following->explainer, next, stack_of_wake(following->explainer, suspect->longest),
                         link->holdup.use == TL_FUTEX_LOCK || link->holdup.wait.kind == TL_WAIT_FILE_LOCK);
}

/* Where a pool's threads take turns at one place, the longest wait may be a usual one. What they did tells.
 */
static void prefer_the_unusual(struct tl_chain_walk *following, struct tl_suspects *suspects,
                               const tl_portions *portions) {
    struct tl_suspect *first = suspects->ranked.items;
    if (suspects->ranked.count < 2 || !first->thread || first->is_usual ||
        first->place_excess_ns > first->place_ns / 4 * 3)
        return;
    /* Each suspect is compared with all that a typical call waits for there. */
    double typical_ns = 0;
    TL_EACH (portion, tl_typical_portions(&following->explainer->source, following->baseline.typical))
        if (tl_place_of(portion) == tl_place_of(first->longest))
            typical_ns += (double)tl_capture_ns(following->explainer->capture, portion->end - portion->start);
    struct tl_baseline usual =
        tl_baseline_of(typical_of(following, first), (uint64_t)(typical_ns * following->baseline.scale));

    for (size_t i = 0; i < TL_MIN(suspects->ranked.count, (size_t)MOST_COMPARED_THREADS); i++) {
        struct tl_suspect suspect = first[i];
        if (!suspect.thread || tl_place_of(suspect.longest) != tl_place_of(first->longest)) continue;
        struct tl_explanation trial = {0};
        tl_calls times = tl_times_of_suspect(suspects, &suspect, portions);
        tl_pool_times(following, &trial, &times);
        uint64_t unusual_ns = tl_unusual_ns(following->explainer, &trial, usual);
        tl_explanation_release(&trial);
        unusual_ns = TL_MIN(TL_MIN(unusual_ns, suspect.place_ns), suspect.shared_excess_ns);
        if (unusual_ns <= suspect.shared_excess_ns / 2 || unusual_ns <= suspect.place_excess_ns) continue;
        suspect.excess_ns += unusual_ns - suspect.place_excess_ns;
        suspect.place_excess_ns = unusual_ns;
        first[i] = *first;
        *first = suspect;
        return;
    }
}

static void describe_sharers(struct tl_chain_walk *following, const struct tl_suspects *suspects,
                             const tl_portions *portions, uint64_t whole_ns) {
    struct tl_explanation *link = following->link;
    uint64_t threads_ns = 0;
    uint64_t pooled_ns = 0;
    size_t count = 0;
    TL_EACH (suspect, &suspects->ranked) {
        if (!suspect->thread) continue;
        threads_ns += suspect->excess_ns;
        if (++count <= TL_MOST_POOLED_THREADS) pooled_ns += suspect->excess_ns;
    }
    if (count < 2 || threads_ns <= whole_ns / 2) return;
    link->end = TL_END_SEVERAL;
    link->sharers = count;
    if (pooled_ns <= threads_ns / 2) return;
    struct tl_explanation pool = {0};
    count = 0;
    TL_EACH (suspect, &suspects->ranked) {
        if (!suspect->thread || ++count > TL_MOST_POOLED_THREADS) continue;
        tl_calls times = tl_times_of_suspect(suspects, suspect, portions);
        tl_pool_times(following, &pool, &times);
    }
    link->shared_culprit = tl_culprit_of_pool(following, &pool);
}

void tl_follow_waits(struct tl_chain_walk *following) {
    struct tl_explainer *explainer = following->explainer;
    struct tl_explanation *link = following->link;
    bool is_for_gc = link->cause == TL_PART_GC;
    tl_portions portions = tl_portions_of(&explainer->source, &link->evidence.blocks, is_for_gc);
    const tl_portions *typical =
        is_for_gc ? &(tl_portions){0} : tl_typical_portions(&explainer->source, following->baseline.typical);
    struct tl_suspects suspects =
        tl_suspects_of(explainer->capture, &portions, typical, following->baseline.scale);
    uint64_t whole_ns = 0;
    TL_EACH (suspect, &suspects.ranked) whole_ns += suspect->excess_ns;
    whole_ns = TL_MAX(whole_ns, accountable_ns(link));

    link->end = TL_END_UNCLEAR;
    if (suspects.ranked.count) {
        prefer_the_unusual(following, &suspects, &portions);
        const struct tl_suspect *first = suspects.ranked.items;
        const struct tl_blocked_time *block = first->longest->block;
        if (block->is_watched) link->holdup = tl_holdup_of(explainer, &block->wait);
        if (first->excess_ns <= whole_ns / 2)
            describe_sharers(following, &suspects, &portions, whole_ns);
        else if (first->thread)
            follow_suspect(following, &suspects, first, &portions);
        else
            link->end = first->why_not;
    }
    if (is_for_gc || link->major_faults) link->end = TL_END_ITSELF;
    tl_suspects_release(&suspects);
    TL_RELEASE(&portions);
}
