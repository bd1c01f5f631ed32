#include "reader/analysis/why/chain.h"

#include "core/base/text.h"
#include "core/capture/event_walk.h"
#include "reader/analysis/why/account.h"
#include "reader/analysis/why/blame.h"
#include "reader/analysis/why/suspects.h"

enum { MOST_LINKS = 1000, MOST_POOLED_THREADS = 8, MOST_COMPARED_THREADS = 4, MOST_RIVALS = 5 };
/* A link is compared with typical calls if they spend over 1/TYPICAL_SHARE of the same time in it. */
enum { TYPICAL_SHARE = 100 };
/* A thread that yields gives its CPU to anyone, so a recorded rival needs just 1/YIELDED_SHARE of the time
 * that the greatest had. */
enum { YIELDED_SHARE = 4 };
enum { MOST_GIL_DEPTH = 4, WAKE_LEEWAY_NS = 50000 };

struct following {
    struct tl_explainer *explainer;
    struct tl_explanation *link;
    struct tl_baseline baseline; /* the link's */
    /* A link's time lies within the waits of all earlier ones, so none of their threads can account for it.
     */
    struct tl_map threads;
};

static bool is_for_gil(const struct tl_capture *capture, uint32_t stack) {
    static const char *const takers[] = {"take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread",
                                         "PyGILState_Ensure"};
    const struct tl_stack_record *link =
        tl_capture_stack(capture, tl_stack_outside_libraries(capture, stack));
    for (size_t depth = 0; link->id && depth < MOST_GIL_DEPTH;
         depth++, link = tl_capture_stack(capture, link->caller))
        for (size_t i = 0; i < TL_COUNT(takers); i++)
            if (tl_starts_with(tl_capture_stack_frame(capture, link->stack_frame)->function, takers[i]))
                return true;
    return false;
}

struct tl_holdup tl_holdup_of(struct tl_explainer *explainer, const struct tl_wait_event *wait) {
    struct tl_holdup holdup = {.is_known = true, .wait = *wait};
    holdup.wait.name = tl_strdup(wait->name);
    if (wait->kind != TL_WAIT_FUTEX) return holdup;
    holdup.use = tl_known_futex_use(&explainer->source.uses, wait->stack);
    holdup.is_for_gil = is_for_gil(explainer->capture, wait->stack);
    return holdup;
}

/* To account for most of the link's extra time takes over half of this. */
static uint64_t accountable_ns(const struct tl_explanation *link) {
    uint64_t ns = link->total_excess_ns - (link->is_stretched ? link->excess_ns[TL_PART_PREEMPTED] : 0);
    return TL_MAX(link->excess_ns[link->cause], ns / 3 * 2);
}

static bool may_follow(const struct following *following, uint32_t thread) {
    return !tl_map_get(&following->threads, thread) && following->threads.count < MOST_LINKS;
}

/* Releases `times`, of which there must be some. */
static struct tl_explanation *add_link(struct following *following, const char *through, tl_calls *times,
                                       struct tl_baseline baseline) {
    struct tl_explanation *next = TL_NEW(struct tl_explanation);
    *next = (struct tl_explanation){
        .call = times->items[0], .through = through, .is_slow = following->link->is_slow};
    tl_account_for(following->explainer, next, times->items, times->count, baseline);
    TL_RELEASE(times);
    following->baseline = baseline;
    return following->link->next = next;
}

static struct tl_baseline no_baseline(struct following *following) {
    return (struct tl_baseline){&following->explainer->nothing, 0};
}

/* Releases `times`. */
static void pool_times(struct following *following, struct tl_explanation *pool, tl_calls *times) {
    struct tl_evidence evidence =
        tl_evidence_of(&following->explainer->source, times->items, times->count, false);
    tl_evidence_pool(&pool->evidence, &evidence);
    TL_RELEASE(times);
}

/* Releases `pool`. */
static const char *culprit_of_pool(struct following *following, struct tl_explanation *pool) {
    tl_judge_evidence(following->explainer, pool, no_baseline(following));
    const char *culprit = pool->culprit;
    tl_explanation_release(pool);
    return culprit;
}

/* ---- Waits ---- */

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
    if (holdup->is_for_gil) return "lock";
    return tl_manner_name(holdup->wait.outcome == TL_WAIT_INTERRUPTED ? TL_WAIT_SIGNAL : holdup->wait.kind,
                          holdup->use);
}

static struct tl_typical *typical_of(struct following *following, const struct tl_suspect *suspect) {
    return tl_typical_wakers(&following->explainer->source, following->baseline.typical,
                             tl_place_of(suspect->longest), suspect->is_usual ? suspect->thread : 0);
}

static void follow_suspect(struct following *following, const struct tl_suspects *suspects,
                           const struct tl_suspect *suspect, const tl_portions *portions) {
    struct tl_explanation *link = following->link;
    tl_calls times = tl_times_of_suspect(suspects, suspect, portions);
    if (!times.count || !may_follow(following, suspect->thread)) {
        TL_RELEASE(&times);
        return;
    }
    struct tl_baseline baseline = no_baseline(following);
    uint64_t typical_ns = suspect->place_ns - TL_MIN(suspect->place_ns, suspect->place_excess_ns);
    if (typical_ns > suspect->place_ns / TYPICAL_SHARE)
        baseline = tl_baseline_of(typical_of(following, suspect), typical_ns);
    struct tl_explanation *next = add_link(following, manner_of(link), &times, baseline);
    if (tl_lacks_samples(next))
        tl_guess_culprit(following->explainer, next, stack_of_wake(following->explainer, suspect->longest),
                         link->holdup.use == TL_FUTEX_LOCK || link->holdup.wait.kind == TL_WAIT_FILE_LOCK);
}

/* Where a pool's threads take turns at one place, the longest wait may be a usual one. What they did tells.
 */
static void prefer_the_unusual(struct following *following, struct tl_suspects *suspects,
                               const tl_portions *portions) {
    struct tl_suspect *first = suspects->ranked.items;
    if (suspects->ranked.count < 2 || !first->thread || first->is_usual ||
        first->place_excess_ns > first->place_ns / 4 * 3)
        return;
    struct tl_baseline usual = {typical_of(following, first), 0};
    /* Each of the typical times is one wait, so this expects all that a typical call waits for there. */
    double typical_ns = 0;
    TL_EACH (portion, tl_typical_portions(&following->explainer->source, following->baseline.typical))
        if (tl_place_of(portion) == tl_place_of(first->longest))
            typical_ns += (double)tl_capture_ns(following->explainer->capture, portion->end - portion->start);
    usual = tl_baseline_of(usual.typical, (uint64_t)(typical_ns * following->baseline.scale));

    for (size_t i = 0; i < TL_MIN(suspects->ranked.count, (size_t)MOST_COMPARED_THREADS); i++) {
        struct tl_suspect suspect = first[i];
        if (!suspect.thread || tl_place_of(suspect.longest) != tl_place_of(first->longest)) continue;
        struct tl_explanation trial = {0};
        tl_calls times = tl_times_of_suspect(suspects, &suspect, portions);
        pool_times(following, &trial, &times);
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

static void describe_sharers(struct following *following, const struct tl_suspects *suspects,
                             const tl_portions *portions, uint64_t whole_ns) {
    struct tl_explanation *link = following->link;
    uint64_t threads_ns = 0;
    uint64_t pooled_ns = 0;
    size_t count = 0;
    TL_EACH (suspect, &suspects->ranked) {
        if (!suspect->thread) continue;
        threads_ns += suspect->excess_ns;
        if (++count <= MOST_POOLED_THREADS) pooled_ns += suspect->excess_ns;
    }
    if (count < 2 || threads_ns <= whole_ns / 2) return;
    link->end = TL_END_SEVERAL;
    link->sharers = count;
    if (pooled_ns <= threads_ns / 2) return;
    struct tl_explanation pool = {0};
    count = 0;
    TL_EACH (suspect, &suspects->ranked) {
        if (!suspect->thread || ++count > MOST_POOLED_THREADS) continue;
        tl_calls times = tl_times_of_suspect(suspects, suspect, portions);
        pool_times(following, &pool, &times);
    }
    link->shared_culprit = culprit_of_pool(following, &pool);
}

static void follow_waits(struct following *following) {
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
        const struct tl_block *block = first->longest->block;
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

/* ---- The CPU ---- */

static tl_calls runs_of(const struct tl_rival *rival) {
    tl_calls times = {0};
    TL_EACH (run, &rival->runs) tl_add_time(&times, rival->thread, run->start, run->end);
    return times;
}

/* The recorded thread with most time, if it or all of them together account for the preemption; or NULL. */
static const struct tl_rival *choose_rival(struct following *following) {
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
        if (rival->kind != TL_RIVAL_THREAD || ++count > MOST_POOLED_THREADS) continue;
        tl_calls times = runs_of(rival);
        pool_times(following, &pool, &times);
        pooled_ns += tl_capture_ns(capture, rival->time);
    }
    const char *culprit = culprit_of_pool(following, &pool);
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

static void follow_cpu(struct following *following) {
    struct tl_explanation *link = following->link;
    link->rivals =
        tl_rivals_of(following->explainer->capture, link->call.thread, &link->evidence.preemptions);
    link->end =
        link->rivals.count && link->rivals.items[0].kind != TL_RIVAL_THREAD ? TL_END_OUTSIDE : TL_END_UNCLEAR;
    const struct tl_rival *rival = choose_rival(following);
    tl_calls times = rival && may_follow(following, rival->thread) ? runs_of(rival) : (tl_calls){0};
    keep_chief_rivals(&link->rivals);
    if (!times.count) return;
    struct tl_explanation *next = add_link(following, "cpu", &times, no_baseline(following));
    if (tl_lacks_samples(next)) tl_guess_culprit(following->explainer, next, 0, false);
    /* One of several stands for them all only if it did the same as they. */
    if (!link->sharers || (next->culprit && strcmp(next->culprit, link->shared_culprit) == 0)) return;
    tl_explanation_release(next);
    tl_free(next);
    link->next = NULL;
}

/* ---- The chain ---- */

static const char *own_function(const struct tl_capture *capture, uint32_t stack) {
    const struct tl_stack_record *link =
        tl_capture_stack(capture, tl_stack_outside_libraries(capture, stack));
    return tl_capture_stack_frame(capture, link->stack_frame)->function;
}

/* Whether `link` waited for the same thing as the link before it, and so only handed the wake on. Threads may
 * share a condition variable and yet wait for different conditions. */
static bool is_relay(const struct tl_capture *capture, const struct tl_explanation *before,
                     const struct tl_explanation *link) {
    if (!before->holdup.is_known || !link->holdup.is_known || before->cause != link->cause) return false;
    const struct tl_wait_event *a = &before->holdup.wait;
    const struct tl_wait_event *b = &link->holdup.wait;
    if (a->kind != TL_WAIT_FUTEX || !tl_waits_are_on_one_thing(a, b)) return false;
    if (!(a->flags & b->flags & TL_WAIT_SHARED) && tl_capture_thread(capture, before->call.thread)->process !=
                                                       tl_capture_thread(capture, link->call.thread)->process)
        return false;
    if (before->holdup.use != TL_FUTEX_CONDITION) return a->key == b->key;
    return strcmp(own_function(capture, a->stack), own_function(capture, b->stack)) == 0;
}

static void drop_next_link(struct tl_explanation *link) {
    struct tl_explanation *dropped = link->next;
    link->next = dropped->next;
    link->relays++;
    dropped->next = NULL;
    tl_explanation_release(dropped);
    tl_free(dropped);
}

void tl_follow_chain(struct tl_explainer *explainer, struct tl_explanation *first,
                     struct tl_baseline baseline) {
    struct following following = {.explainer = explainer, .link = first, .baseline = baseline};
    for (struct tl_explanation *before = NULL, *link = first; link; link = following.link) {
        tl_map_set(&following.threads, link->call.thread, 1);
        if (link->cause == TL_PART_BLOCKED || link->cause == TL_PART_GC) follow_waits(&following);
        if (link->cause == TL_PART_PREEMPTED) follow_cpu(&following);
        tl_evidence_trim(&link->evidence);
        following.link = link->next;
        if (before && link->next && is_relay(explainer->capture, before, link))
            drop_next_link(before);
        else
            before = link;
    }
    tl_map_release(&following.threads);
}
