#include "reader/analysis/waits/off_cpu_walk.h"

#include "core/base/map.h"
#include "core/base/text.h"

#include <string.h>

enum {
    SHORTEST_LATENESS_NS = 20000, /* even an idle CPU takes about this long to resume a thread */
    SHORTEST_SLEEP_NS = 50000,    /* a shorter call on a descriptor, which nobody woke, was only working */
    QUICK_CALL_NS = 1000000,
    CLOCK_SKEW_NS = 50000,  /* switches and waits are timed by different clocks */
    MISPLACED_BY_POLLS = 4, /* how many polls of /proc a rough switch may lie from its true place */
    MOST_NESTED_WAITS = 8,
};

enum { STACK_SEEN = 1, STACK_HAS_JIT = 2, STACK_TRUNCATED = 4 };

/* An event that outlasts the walk's step. `text` is the copy of its name, or NULL. */
struct kept_event {
    struct tl_event event;
    char *text;
};

/* A thread's last switch and its open waits are kept until a later event shows how they fit together. */
struct thread {
    TL_ARRAY(struct kept_event) waits; /* the outermost first */
    struct kept_event stay;
    bool has_stay, is_watched;
    uint64_t done;        /* its switches have been given up to here */
    uint64_t slept_until; /* the end of its last wait that stood for switches */
    uint64_t lateness;    /* recent time after wakes that no rough preemption has matched yet */
};

struct piece {
    struct tl_event stay, wait;
    bool has_wait;
};

struct tl_off_cpu_walk {
    const struct tl_capture *capture;
    struct tl_selection selection;
    uint32_t kinds;
    struct tl_event_walk *events;
    bool has_waits, is_exact, has_ended;
    uint64_t shortest_lateness, shortest_sleep, quick_call, clock_skew, resolution,
        misplacement; /* in ticks */

    TL_ARRAY(struct thread) threads;
    struct tl_map thread_places; /* counted from 1 */
    size_t finished_threads;
    struct tl_map stack_traits;

    TL_ARRAY(struct piece) ready;
    size_t given;
    const struct tl_event *passing; /* an event of another kind, which follows the ready pieces */
    TL_ARRAY(char *) spent_texts;   /* ready pieces may still point at these */
};

static uint64_t add_saturating(uint64_t a, uint64_t b) {
    return a + TL_MIN(b, UINT64_MAX - a);
}

struct tl_off_cpu_walk *tl_off_cpu_walk_new(const struct tl_capture *capture,
                                            const struct tl_selection *selection, uint32_t kinds) {
    uint64_t resolution_ns = tl_capture_switch_resolution_ns(capture);
    struct tl_off_cpu_walk *walk = TL_NEW(struct tl_off_cpu_walk);
    *walk = (struct tl_off_cpu_walk){
        .capture = capture,
        .selection = *selection,
        .kinds = kinds,
        .has_waits = kinds & TL_EVENT_BIT(TL_EVENT_SWITCH) &&
                     tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_WAIT)),
        .is_exact = !tl_capture_may_estimate_switches(capture) &&
                    tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_SWITCH)),
        .shortest_lateness = tl_capture_ticks(capture, SHORTEST_LATENESS_NS),
        .shortest_sleep = tl_capture_ticks(capture, SHORTEST_SLEEP_NS),
        .quick_call = tl_capture_ticks(capture, QUICK_CALL_NS),
        .clock_skew = tl_capture_ticks(capture, CLOCK_SKEW_NS),
        .resolution = TL_MIN(tl_capture_ticks(capture, resolution_ns), UINT64_MAX / MISPLACED_BY_POLLS),
    };
    walk->misplacement = walk->resolution * MISPLACED_BY_POLLS;

    struct tl_selection wider = *selection;
    if (walk->has_waits) {
        uint64_t margin = TL_MAX(walk->clock_skew, walk->misplacement);
        wider.since -= TL_MIN(wider.since, margin);
        wider.until = add_saturating(wider.until, margin);
        wider.overlapping = true;
        kinds |= TL_EVENT_BIT(TL_EVENT_WAIT);
    }
    walk->events = tl_event_walk_new(capture, &wider, kinds);
    return walk;
}

static struct thread *thread_of(struct tl_off_cpu_walk *walk, uint32_t id) {
    uint64_t place = tl_map_get(&walk->thread_places, id);
    if (!place) {
        TL_PUSH(&walk->threads, (struct thread){0});
        tl_map_set(&walk->thread_places, id, place = walk->threads.count);
    }
    return &walk->threads.items[place - 1];
}

static struct kept_event keep(const struct tl_event *event) {
    struct kept_event kept = {.event = *event};
    const char **name = event->kind == TL_EVENT_WAIT ? &kept.event.wait.name : &kept.event.off_cpu.next_name;
    if (**name) kept.text = tl_strdup(*name);
    *name = kept.text ? kept.text : "";
    return kept;
}

static void spend(struct tl_off_cpu_walk *walk, const struct kept_event *kept) {
    if (kept->text) TL_PUSH(&walk->spent_texts, kept->text);
}

static void drop_stay(struct tl_off_cpu_walk *walk, struct thread *thread) {
    if (thread->has_stay) spend(walk, &thread->stay);
    thread->has_stay = false;
}

/* Drops the waits that have ended by `time`. Returns the innermost of the others, or NULL. */
static const struct tl_event *open_wait(struct tl_off_cpu_walk *walk, struct thread *thread, uint64_t time) {
    while (thread->waits.count && tl_event_end(&TL_LAST(&thread->waits).event) <= time)
        spend(walk, &thread->waits.items[--thread->waits.count]);
    return thread->waits.count ? &TL_LAST(&thread->waits).event : NULL;
}

static uint64_t traits_of(struct tl_off_cpu_walk *walk, uint32_t stack) {
    uint64_t traits = tl_map_get(&walk->stack_traits, stack);
    if (traits) return traits;
    traits = STACK_SEEN;
    for (const struct tl_stack_record *link = tl_capture_stack(walk->capture, stack); link->id;
         link = tl_capture_stack(walk->capture, link->caller)) {
        if (link->flags & TL_STACK_TRUNCATED) traits |= STACK_TRUNCATED;
        if (tl_capture_stack_frame(walk->capture, link->stack_frame)->flags & TL_STACK_FRAME_JIT)
            traits |= STACK_HAS_JIT;
    }
    tl_map_set(&walk->stack_traits, stack, traits);
    return traits;
}

/* The agent's stacks lack the frames of generated code. */
static uint32_t better_stack(struct tl_off_cpu_walk *walk, uint32_t of_switch, uint32_t of_wait) {
    if (!of_switch || !of_wait) return of_switch ? of_switch : of_wait;
    bool keeps_own = traits_of(walk, of_switch) & STACK_HAS_JIT || traits_of(walk, of_wait) & STACK_TRUNCATED;
    return keeps_own ? of_switch : of_wait;
}

static void give(struct tl_off_cpu_walk *walk, const struct tl_event *stay, uint64_t start, uint64_t end,
                 const struct tl_event *wait) {
    if (start >= end || !tl_selects_interval(&walk->selection, start, end - start)) return;
    TL_RESERVE(&walk->ready, walk->ready.count + 1);
    struct piece *piece = &walk->ready.items[walk->ready.count++];
    piece->stay = *stay;
    piece->stay.time = start;
    piece->stay.duration = end - start;
    piece->has_wait = wait;
    if (wait) piece->wait = *wait;
}

/* Gives blocked time within a wait, and what follows the wake as a preemption. Returns that part's length. */
static uint64_t give_blocked(struct tl_off_cpu_walk *walk, struct tl_event stay, uint64_t start, uint64_t end,
                             const struct tl_event *wait) {
    uint64_t woken = tl_event_end(wait) - TL_MIN(wait->wait.late, tl_event_end(wait));
    woken = wait->wait.late ? TL_MIN(TL_MAX(woken, start), end) : end;
    if (end - woken < walk->shortest_lateness && end - woken <= woken - start) woken = end;
    stay.off_cpu.stack = better_stack(walk, stay.off_cpu.stack, wait->wait.stack);
    give(walk, &stay, start, woken, wait);
    stay.off_cpu.reason = TL_SWITCH_PREEMPTED;
    give(walk, &stay, woken, end, wait);
    return end - woken;
}

/* A wait that holds any moment well inside a switch holds all of it, whatever the skew between the clocks. */
static void settle_exact(struct tl_off_cpu_walk *walk, struct thread *thread, uint64_t now) {
    if (!thread->has_stay) return;
    const struct tl_event *stay = &thread->stay.event;
    uint64_t inside = add_saturating(stay->time, TL_MIN(stay->duration / 2, walk->clock_skew));
    if (now <= inside && now != UINT64_MAX) return;
    const struct tl_event *wait = open_wait(walk, thread, inside);
    uint64_t start = TL_MAX(stay->time, thread->done);
    thread->done = TL_MAX(tl_event_end(stay), start);
    if (wait && stay->off_cpu.reason == TL_SWITCH_BLOCKED)
        give_blocked(walk, *stay, start, thread->done, wait);
    else
        give(walk, stay, start, thread->done, wait);
    drop_stay(walk, thread);
}

/* A call on a file may spend all its time on the CPU, so only a switch shows that it slept. */
static bool implies_sleep(const struct tl_event *wait) {
    return wait->wait.kind != TL_WAIT_FILE && wait->wait.kind != TL_WAIT_OTHER;
}

static bool only_worked(const struct tl_off_cpu_walk *walk, const struct tl_event *wait) {
    enum tl_wait_kind kind = wait->wait.kind;
    return wait->duration < walk->shortest_sleep && !wait->wait.waker &&
           (kind == TL_WAIT_PIPE || kind == TL_WAIT_SOCKET || kind == TL_WAIT_EVENTFD ||
            kind == TL_WAIT_POLL);
}

static void give_wait(struct tl_off_cpu_walk *walk, struct thread *thread, const struct tl_event *wait,
                      uint64_t end) {
    struct tl_event stay = {.kind = TL_EVENT_SWITCH,
                            .process = wait->process,
                            .thread = wait->thread,
                            .off_cpu = {.reason = TL_SWITCH_BLOCKED, .next_name = ""}};
    give_blocked(walk, stay, thread->done, end, wait);
    if (end != tl_event_end(wait)) return;
    if (end > add_saturating(thread->slept_until, walk->misplacement)) thread->lateness = 0;
    thread->lateness += TL_MIN(wait->wait.late, wait->duration);
    thread->slept_until = end;
}

/* The kernel's sum of time in the run queue includes the time after wakes, which the waits have given. */
static void give_rough_preemption(struct tl_off_cpu_walk *walk, struct thread *thread, uint64_t start,
                                  uint64_t end, const struct tl_event *wait) {
    const struct tl_event *stay = &thread->stay.event;
    if (start > add_saturating(thread->slept_until, walk->misplacement)) thread->lateness = 0;
    if (strcmp(stay->off_cpu.next_name, TL_HOST_NAME) != 0) {
        thread->lateness -= TL_MIN(thread->lateness, start - stay->time);
        uint64_t matched = TL_MIN(thread->lateness, end - start);
        thread->lateness -= matched;
        start += matched;
    }
    give(walk, stay, start, end, wait);
}

/* A quick call on a file that soon follows a sleep is more likely under that sleep's misplaced switch than
 * asleep itself. */
static bool is_chance_overlap(const struct tl_off_cpu_walk *walk, const struct thread *thread,
                              const struct tl_event *wait) {
    return wait->duration < walk->quick_call && thread->slept_until &&
           wait->time <= add_saturating(thread->slept_until, walk->misplacement);
}

/* Gives a part of the rough switch that no wait's own switches cover. */
static void give_rough(struct tl_off_cpu_walk *walk, struct thread *thread, uint64_t start, uint64_t end,
                       const struct tl_event *wait) {
    struct tl_event *stay = &thread->stay.event;
    if (stay->off_cpu.reason == TL_SWITCH_PREEMPTED) {
        give_rough_preemption(walk, thread, start, end, wait);
    } else if (wait && stay->off_cpu.reason == TL_SWITCH_BLOCKED) {
        if (!is_chance_overlap(walk, thread, wait)) give_blocked(walk, *stay, start, end, wait);
    } else {
        /* A short part is a wait's misplaced echo, and a switch without a stack is several of them. */
        bool is_distinct = end - start == stay->duration && stay->off_cpu.stack;
        if (!thread->is_watched || end - start > (is_distinct ? walk->resolution : walk->misplacement))
            give(walk, stay, start, end, wait);
    }
}

/* Gives what has ended by `now`. If `cuts`, as when a wait begins, it gives the rest up to `now` too. */
static void settle_rough(struct tl_off_cpu_walk *walk, struct thread *thread, uint64_t now, bool cuts) {
    while (thread->done < now) {
        const struct tl_event *wait = open_wait(walk, thread, thread->done);
        const struct tl_event *stay = &thread->stay.event;
        if (thread->has_stay && tl_event_end(stay) <= thread->done) drop_stay(walk, thread);
        uint64_t end = wait ? tl_event_end(wait) : UINT64_MAX;
        bool sleeps = wait && implies_sleep(wait);
        bool is_rough = !sleeps && thread->has_stay && stay->time < end;
        if (is_rough) end = TL_MIN(end, tl_event_end(stay));
        if (end > now && !cuts) return;
        end = TL_MIN(end, now);
        if (sleeps)
            give_wait(walk, thread, wait, end);
        else if (is_rough && stay->time < end)
            give_rough(walk, thread, TL_MAX(stay->time, thread->done), end, wait);
        thread->done = end;
    }
}

static void settle(struct tl_off_cpu_walk *walk, struct thread *thread, uint64_t now, bool cuts) {
    if (walk->is_exact)
        settle_exact(walk, thread, now);
    else
        settle_rough(walk, thread, now, cuts);
}

static void take_wait(struct tl_off_cpu_walk *walk, struct thread *thread, const struct tl_event *wait) {
    thread->is_watched = true;
    if (!walk->is_exact && only_worked(walk, wait)) return;
    settle(walk, thread, wait->time, true);
    open_wait(walk, thread, wait->time);
    if (thread->waits.count == MOST_NESTED_WAITS) spend(walk, &thread->waits.items[--thread->waits.count]);
    TL_PUSH(&thread->waits, keep(wait));
}

static void take_switch(struct tl_off_cpu_walk *walk, struct thread *thread, const struct tl_event *stay) {
    struct tl_event *last = &thread->stay.event;
    if (!walk->is_exact && thread->has_stay && tl_event_end(last) > stay->time)
        last->duration = stay->time - TL_MIN(last->time, stay->time);
    settle(walk, thread, walk->is_exact ? UINT64_MAX : stay->time, false);
    drop_stay(walk, thread);
    thread->stay = keep(stay);
    thread->has_stay = true;
}

static void take(struct tl_off_cpu_walk *walk, const struct tl_event *event) {
    struct thread *thread = thread_of(walk, event->thread);
    if (event->kind == TL_EVENT_SWITCH) {
        take_switch(walk, thread, event);
        return;
    }
    if (event->kind == TL_EVENT_WAIT && event->wait.outcome != TL_WAIT_ONGOING)
        take_wait(walk, thread, event);
    else
        settle(walk, thread, event->time, false);
    if (walk->kinds & TL_EVENT_BIT(event->kind) &&
        tl_selects_interval(&walk->selection, event->time, event->duration))
        walk->passing = event;
}

static void forget_ready(struct tl_off_cpu_walk *walk) {
    TL_EACH (text, &walk->spent_texts) tl_free(*text);
    walk->spent_texts.count = walk->ready.count = walk->given = 0;
}

/* Returns false at the end. */
static bool step(struct tl_off_cpu_walk *walk) {
    forget_ready(walk);
    const struct tl_event *event = walk->has_ended ? NULL : tl_event_walk_next(walk->events);
    walk->has_ended = !event;
    if (event)
        take(walk, event);
    else if (walk->finished_threads < walk->threads.count)
        settle(walk, &walk->threads.items[walk->finished_threads++], UINT64_MAX, true);
    else
        return false;
    return true;
}

const struct tl_event *tl_off_cpu_walk_next(struct tl_off_cpu_walk *walk, const struct tl_event **wait) {
    if (wait) *wait = NULL;
    if (!walk->has_waits) return tl_event_walk_next(walk->events);
    while (walk->given == walk->ready.count && !walk->passing)
        if (!step(walk)) return NULL;
    if (walk->given < walk->ready.count) {
        const struct piece *piece = &walk->ready.items[walk->given++];
        if (wait && piece->has_wait) *wait = &piece->wait;
        return &piece->stay;
    }
    const struct tl_event *event = walk->passing;
    walk->passing = NULL;
    return event;
}

void tl_off_cpu_walk_free(struct tl_off_cpu_walk *walk) {
    TL_EACH (thread, &walk->threads) {
        drop_stay(walk, thread);
        open_wait(walk, thread, UINT64_MAX);
        TL_RELEASE(&thread->waits);
    }
    forget_ready(walk);
    TL_RELEASE(&walk->spent_texts);
    TL_RELEASE(&walk->ready);
    TL_RELEASE(&walk->threads);
    tl_map_release(&walk->thread_places);
    tl_map_release(&walk->stack_traits);
    tl_event_walk_free(walk->events);
    tl_free(walk);
}
