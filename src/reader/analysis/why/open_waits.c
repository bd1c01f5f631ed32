#include "reader/analysis/why/open_waits.h"

#include "core/base/text.h"
#include "core/capture/event_walk.h"
#include "core/totals/run_totals.h"

/* The recorder may learn this much later of one thread's end than of another's. */
enum { END_LEEWAY_NS = 100000000 };

struct thread {
    struct tl_open_wait last;
    bool is_open;
    uint64_t ended_start; /* 1 more than the start of its latest wait that ended */
    uint32_t ended_stack;
};

struct search {
    TL_ARRAY(struct thread) threads;
    struct tl_map places;
};

static struct thread *thread_of(struct search *search, uint32_t id) {
    size_t place = tl_map_get(&search->places, id);
    if (!place) {
        TL_PUSH(&search->threads, (struct thread){0});
        tl_map_set(&search->places, id, place = search->threads.count);
    }
    return &search->threads.items[place - 1];
}

static void take_open(struct thread *thread, const struct tl_event *event) {
    bool is_snapshot = event->wait.outcome == TL_WAIT_ONGOING;
    if (is_snapshot && thread->ended_start == event->time + 1) return;
    if (thread->is_open && thread->last.start == event->time && tl_event_end(event) < thread->last.end)
        return;
    tl_free((void *)thread->last.wait.name);
    thread->last =
        (struct tl_open_wait){.thread = event->thread,
                              .start = event->time,
                              .end = TL_MIN(tl_event_end(event), UINT64_MAX - 1),
                              .wait = event->wait,
                              .is_habit = thread->ended_start && thread->ended_stack == event->wait.stack};
    thread->last.wait.name = tl_strdup(event->wait.name);
    thread->is_open = true;
}

static void take_ended(struct thread *thread, const struct tl_event *event) {
    /* The waits of a signal handler lie within the open one. */
    if (event->time == thread->last.start || event->time >= thread->last.end) thread->is_open = false;
    thread->ended_start = event->time + 1;
    thread->ended_stack = event->wait.stack;
}

/* A snapshot from before this time may have ended where a flight recorder kept nothing. */
static uint64_t start_of_last_save(const struct tl_capture *capture) {
    struct tl_run_totals totals;
    if (!tl_run_totals_read(capture, &totals)) return 0;
    uint64_t since = totals.kept.count ? TL_LAST(&totals.kept).since : 0;
    tl_run_totals_release(&totals);
    return since;
}

/* A wait that began before the recording has no stack, but the recorder copies that of a blocked thread. */
static uint32_t stack_of_switch(struct tl_evidence_source *source, const struct tl_open_wait *open) {
    struct tl_selection range = {open->start,         open->end,
                                 .overlapping = true, .threads = &open->thread,
                                 .thread_count = 1,   .index = source->index};
    struct tl_event_walk *walk = tl_event_walk_new(source->capture, &range, TL_EVENT_BIT(TL_EVENT_SWITCH));
    uint32_t stack = 0;
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));)
        if (event->thread == open->thread && event->off_cpu.reason == TL_SWITCH_BLOCKED &&
            event->off_cpu.stack)
            stack = event->off_cpu.stack;
    tl_event_walk_free(walk);
    return stack;
}

static void complete(struct tl_evidence_source *source, struct tl_open_wait *open) {
    struct tl_wait_event *wait = &open->wait;
    if (!wait->stack) wait->stack = stack_of_switch(source, open);
    bool is_futex = wait->kind == TL_WAIT_FUTEX;
    enum tl_futex_use use = is_futex ? tl_known_futex_use(&source->uses, wait->stack) : TL_FUTEX_UNKNOWN;
    open->is_for_lock = use == TL_FUTEX_LOCK || wait->kind == TL_WAIT_FILE_LOCK;
    /* The word that names a mutex's owner means something else beside any other futex. */
    open->is_holder_in_doubt = is_futex && use == TL_FUTEX_UNKNOWN;
    if ((use != TL_FUTEX_UNKNOWN && !open->is_for_lock) ||
        !tl_capture_thread(source->capture, wait->waker)->id)
        wait->waker = 0;
}

struct tl_open_waits tl_open_waits_of(struct tl_evidence_source *source, uint64_t since) {
    const struct tl_capture *capture = source->capture;
    struct tl_open_waits waits = {0};
    if (!tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_WAIT))) return waits;
    struct search search = {0};
    struct tl_selection range = {.since = since, .until = UINT64_MAX, .overlapping = true};
    struct tl_event_walk *walk = tl_event_walk_new(capture, &range, TL_EVENT_BIT(TL_EVENT_WAIT));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        if (event->wait.outcome == TL_WAIT_UNFINISHED || event->wait.outcome == TL_WAIT_ONGOING) {
            take_open(thread_of(&search, event->thread), event);
            continue;
        }
        take_ended(thread_of(&search, event->thread), event);
        if (tl_event_end(event) > tl_map_get(&waits.last_ended, event->process))
            tl_map_set(&waits.last_ended, event->process, tl_event_end(event));
    }
    tl_event_walk_free(walk);

    waits.kept_from = start_of_last_save(capture);
    uint64_t leeway = tl_capture_ticks(capture, END_LEEWAY_NS);
    TL_EACH (thread, &search.threads) {
        struct tl_open_wait *open = &thread->last;
        const struct tl_thread_record *record = tl_capture_thread(capture, open->thread);
        uint64_t last_ended = tl_map_get(&waits.last_ended, record->process);
        /* A thread that was cancelled, or jumped out of its wait, leaves its process going on. */
        uint64_t earliest_end =
            open->wait.outcome == TL_WAIT_ONGOING ? waits.kept_from : last_ended - TL_MIN(last_ended, leeway);
        if (!thread->is_open || !record->id || open->end < earliest_end || open->start >= open->end) {
            tl_free((void *)open->wait.name);
            continue;
        }
        complete(source, open);
        TL_PUSH(&waits.all, *open);
        tl_map_set(&waits.places, open->thread, waits.all.count);
    }
    TL_RELEASE(&search.threads);
    tl_map_release(&search.places);
    return waits;
}

const struct tl_open_wait *tl_open_wait_of(const struct tl_open_waits *waits, uint32_t thread) {
    size_t place = tl_map_get(&waits->places, thread);
    return place ? &waits->all.items[place - 1] : NULL;
}

void tl_open_waits_release(struct tl_open_waits *waits) {
    TL_EACH (open, &waits->all) tl_free((void *)open->wait.name);
    TL_RELEASE(&waits->all);
    tl_map_release(&waits->places);
    tl_map_release(&waits->last_ended);
}
