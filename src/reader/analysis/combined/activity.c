#include "reader/analysis/combined/activity.h"

#include "core/base/map.h"
#include "core/base/search.h"
#include "core/capture/event_walk.h"

/* Running totals, up to and including the events at `time`. */
struct step {
    uint64_t time;
    struct tl_activity total;
};

typedef TL_ARRAY(struct step) steps;

/* A list of running totals for each thread or process id. */
struct staircases {
    TL_ARRAY(steps) all;
    struct tl_map places; /* one more than each id's index */
};

struct stream {
    struct tl_event_walk *walk;
    const struct tl_event *next;
};

struct tl_activity_window {
    const struct tl_capture *capture;
    struct tl_selection selection;
    size_t size;
    uint64_t since, until;
    struct stream own, collections; /* the selected threads' events, and every thread's pauses */
    struct staircases threads;
    struct staircases pauses; /* by process; a step is the start of a pause, and no two overlap */
};

unsigned tl_activity_kinds(const struct tl_capture *capture) {
    return (tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_ALLOCATION)) ? TL_ACTIVITY_HEAP : 0) |
           (tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_GC_PHASE)) ? TL_ACTIVITY_GC : 0) |
           (tl_capture_has_events(capture, TL_EVENT_BIT(TL_EVENT_IO)) ? TL_ACTIVITY_IO : 0);
}

static void add_times(struct tl_activity *sum, const struct tl_activity *more, uint64_t factor) {
    sum->allocations += factor * more->allocations;
    sum->allocated_bytes += factor * more->allocated_bytes;
    sum->gc_time += factor * more->gc_time;
    sum->io_operations += factor * more->io_operations;
    sum->read_bytes += factor * more->read_bytes;
    sum->written_bytes += factor * more->written_bytes;
    sum->io_time += factor * more->io_time;
}

void tl_activity_add(struct tl_activity *sum, const struct tl_activity *more) {
    add_times(sum, more, 1);
}

void tl_activity_subtract(struct tl_activity *sum, const struct tl_activity *part) {
    add_times(sum, part, (uint64_t)-1);
}

static steps *find(const struct staircases *staircases, uint32_t id) {
    size_t place = tl_map_get(&staircases->places, id);
    return place ? &staircases->all.items[place - 1] : NULL;
}

static steps *find_or_add(struct staircases *staircases, uint32_t id) {
    steps *found = find(staircases, id);
    if (found) return found;
    TL_PUSH(&staircases->all, (steps){0});
    tl_map_set(&staircases->places, id, staircases->all.count);
    TL_PUSH(&TL_LAST(&staircases->all), (struct step){0}); /* so that every step has one before it */
    return &TL_LAST(&staircases->all);
}

static void clear(struct staircases *staircases) {
    TL_EACH (staircase, &staircases->all) TL_RELEASE(staircase);
    TL_RELEASE(&staircases->all);
    tl_map_release(&staircases->places);
}

static void add_step(steps *staircase, uint64_t time, struct tl_activity more) {
    tl_activity_add(&more, &TL_LAST(staircase).total);
    if (staircase->count > 1 && time <= TL_LAST(staircase).time)
        TL_LAST(staircase).total = more;
    else
        TL_PUSH(staircase, (struct step){time, more});
}

static const struct step *last_before(const steps *staircase, uint64_t time) {
    size_t after = TL_FIRST_WHERE(i, staircase->count, i && staircase->items[i].time >= time);
    return &staircase->items[after - 1];
}

/* False for an event that adds nothing. Mappings are left out: blocks may be carved from them. */
static bool activity_of(const struct tl_event *event, struct tl_activity *activity) {
    if (event->kind == TL_EVENT_IO) {
        *activity = (struct tl_activity){.io_operations = 1, .io_time = event->duration};
        if (event->io.operation == TL_IO_READ) activity->read_bytes = event->io.bytes;
        if (event->io.operation == TL_IO_WRITE) activity->written_bytes = event->io.bytes;
        return event->io.error != TL_IO_UNFINISHED;
    }
    *activity = (struct tl_activity){.allocations = 1, .allocated_bytes = event->allocation.size};
    enum tl_allocation_action action = event->allocation.action;
    return action == TL_ALLOCATED || action == TL_ALLOCATED_MANAGED;
}

static uint64_t pause_end(const struct step *pause) {
    return pause->time + (pause->total.gc_time - pause[-1].total.gc_time);
}

static void add_pause(struct staircases *processes, uint32_t process, uint64_t start, uint64_t end) {
    steps *pauses = find_or_add(processes, process);
    if (pauses->count > 1) start = TL_MAX(start, pause_end(&TL_LAST(pauses)));
    if (end > start) add_step(pauses, start, (struct tl_activity){.gc_time = end - start});
}

static void keep_lasting_pauses(struct tl_activity_window *window) {
    struct staircases lasting = {0};
    const struct tl_map *places = &window->pauses.places;
    for (size_t i = 0; i < places->capacity; i++) {
        uint32_t process = (uint32_t)places->entries[i].key;
        const steps *pauses = places->entries[i].value ? find(&window->pauses, process) : NULL;
        if (pauses && pauses->count > 1 && pause_end(&TL_LAST(pauses)) > window->since)
            add_pause(&lasting, process, window->since, pause_end(&TL_LAST(pauses)));
    }
    clear(&window->pauses);
    window->pauses = lasting;
}

/* Returns whether the event bears on the selection. A pause does, whichever thread reported it. */
static bool take(struct tl_activity_window *window, const struct tl_event *event) {
    if (event->kind == TL_EVENT_GC_PHASE) {
        if (event->gc.phase != TL_GC_PAUSE) return false;
        add_pause(&window->pauses, event->process, event->time, event->time + event->duration);
        return true;
    }
    struct tl_activity activity;
    if (event->time < window->selection.since || !activity_of(event, &activity)) return false;
    add_step(find_or_add(&window->threads, event->thread), TL_MAX(event->time, window->since), activity);
    return true;
}

static struct stream open_stream(const struct tl_capture *capture, const struct tl_selection *range,
                                 uint32_t kinds) {
    struct tl_event_walk *walk = tl_event_walk_new(capture, range, kinds);
    return (struct stream){walk, tl_event_walk_next(walk)};
}

static struct stream *earlier_stream(struct tl_activity_window *window) {
    const struct tl_event *own = window->own.next, *phase = window->collections.next;
    return phase && (!own || phase->time < own->time) ? &window->collections : &window->own;
}

static void load(struct tl_activity_window *window) {
    uint64_t latest = window->since;
    struct stream *stream = earlier_stream(window);
    for (size_t count = 0; stream->next; stream = earlier_stream(window)) {
        if (count >= window->size && stream->next->time > latest) break;
        latest = TL_MAX(latest, stream->next->time);
        count += take(window, stream->next);
        stream->next = tl_event_walk_next(stream->walk);
    }
    window->until = stream->next ? stream->next->time : window->selection.until;
}

static uint64_t paused_before(const steps *pauses, uint64_t time) {
    const struct step *pause = last_before(pauses, time);
    if (pause == pauses->items) return 0;
    return pause->total.gc_time - (TL_MAX(pause_end(pause), time) - time);
}

struct tl_activity_window *tl_activity_window_new(const struct tl_capture *capture,
                                                  const struct tl_selection *selection, size_t size) {
    struct tl_activity_window *window = TL_NEW(struct tl_activity_window);
    *window = (struct tl_activity_window){capture, *selection, size, .until = selection->since};
    struct tl_selection range = *selection;
    range.overlapping = true;
    window->own = open_stream(capture, &range, TL_EVENT_BIT(TL_EVENT_ALLOCATION) | TL_EVENT_BIT(TL_EVENT_IO));
    range.threads = NULL;
    window->collections = open_stream(capture, &range, TL_EVENT_BIT(TL_EVENT_GC_PHASE));
    return window;
}

bool tl_activity_window_next(struct tl_activity_window *window, struct tl_selection *part) {
    if (window->until >= window->selection.until) return false;
    clear(&window->threads);
    window->since = window->until;
    keep_lasting_pauses(window);
    load(window);
    part->since = window->since;
    part->until = window->until;
    return true;
}

struct tl_activity tl_activity_window_sum(const struct tl_activity_window *window, uint32_t thread,
                                          uint64_t start, uint64_t end) {
    struct tl_activity sum = {0};
    start = TL_MAX(start, window->since);
    end = TL_MIN(end, window->until);
    if (end <= start) return sum;
    const steps *own = find(&window->threads, thread);
    if (own) {
        sum = last_before(own, end)->total;
        tl_activity_subtract(&sum, &last_before(own, start)->total);
    }
    const steps *pauses = find(&window->pauses, tl_capture_thread(window->capture, thread)->process);
    if (pauses) sum.gc_time = paused_before(pauses, end) - paused_before(pauses, start);
    return sum;
}

void tl_activity_window_free(struct tl_activity_window *window) {
    clear(&window->threads);
    clear(&window->pauses);
    tl_event_walk_free(window->own.walk);
    tl_event_walk_free(window->collections.walk);
    tl_free(window);
}

struct tl_activity tl_activity_within(const struct tl_capture *capture, uint32_t thread, uint64_t start,
                                      uint64_t end) {
    struct tl_activity sum = {0};
    struct tl_selection range = {start, end, .threads = &thread, .thread_count = 1};
    struct tl_activity_window *window = tl_activity_window_new(capture, &range, TL_ACTIVITY_WINDOW_SIZE);
    while (tl_activity_window_next(window, &range)) {
        struct tl_activity part = tl_activity_window_sum(window, thread, start, end);
        tl_activity_add(&sum, &part);
    }
    tl_activity_window_free(window);
    return sum;
}
