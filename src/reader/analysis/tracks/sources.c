#include "reader/analysis/tracks/sources.h"

#include "core/base/text.h"
#include "core/format/tick/polled_counters.h"
#include "core/totals/run_totals.h"
#include "reader/analysis/events/readings.h"
#include "reader/analysis/memory/heap_use.h"
#include "reader/analysis/spans/frame_series.h"
#include "reader/analysis/waits/off_cpu_walk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { IO_ERROR_SHIFT = 2 };

struct total {
    bool is_total, was_read;
    uint64_t time;
    double value;
};

/* The last two times at which a poll of one process found any change. */
struct polls {
    uint64_t latest, before;
};

struct walking {
    const struct tl_capture *capture;
    const struct tl_cell_visitor *visitor;
    TL_ARRAY(struct total) totals; /* by counter */
    TL_ARRAY(struct polls) polls;  /* by process */
};

// clang-format off
#define TRACK_EVENTS(TRACK) \
    TRACK(TL_TRACK_SWITCHES, TL_EVENT_BIT(TL_EVENT_SWITCH)) \
    TRACK(TL_TRACK_SAMPLES, TL_EVENT_BIT(TL_EVENT_SAMPLE)) \
    TRACK(TL_TRACK_PAUSES, TL_EVENT_BIT(TL_EVENT_GC_PHASE)) \
    TRACK(TL_TRACK_IO, TL_EVENT_BIT(TL_EVENT_IO)) \
    TRACK(TL_TRACK_INSTANTS, TL_EVENT_BIT(TL_EVENT_INSTANT) | TL_EVENT_BIT(TL_EVENT_VALUE)) \
    TRACK(TL_TRACK_LOGS, TL_EVENT_BIT(TL_EVENT_LOG)) \
    TRACK(TL_TRACK_COUNTER, TL_EVENT_BIT(TL_EVENT_COUNTER)) \
    TRACK(TL_TRACK_VALUE, TL_EVENT_BIT(TL_EVENT_VALUE)) \
    TRACK(TL_TRACK_MANAGED_HEAP, TL_EVENT_BIT(TL_EVENT_HEAP_SIZE))
#define AS_ITEM(kind, events) [kind] = (events),
#define AS_BITS(kind, events) | (events)
// clang-format on

/* The timeline draws marks with the spans, and frames from tl_walk_frames. Waits refine the switches. */
TL_DECIDE_EVERY_EVENT(TL_EVENT_BIT(TL_EVENT_MARK) | TL_EVENT_BIT(TL_EVENT_FRAME_MARK) TRACK_EVENTS(AS_BITS),
                      TL_EVENT_BIT(TL_EVENT_SPAN_NAME) | TL_EVENT_BIT(TL_EVENT_ALLOCATION) |
                          TL_EVENT_BIT(TL_EVENT_WAIT) | TL_EVENT_BIT(TL_EVENT_WAKE) |
                          TL_EVENT_BIT(TL_EVENT_CONTENTION));

uint32_t tl_track_events(enum tl_track_kind kind) {
    static const uint32_t events[TL_TRACK_KINDS] = {TRACK_EVENTS(AS_ITEM)};
    return events[kind];
}

static const struct tl_polled_name *polled_name_of(const struct tl_counter_record *counter) {
    for (enum tl_polled kind = 0; kind < TL_POLLED_KINDS; kind++) {
        const struct tl_polled_name *name = tl_polled_name(kind);
        if (strcmp(name->category, counter->category) == 0 && strcmp(name->name, counter->name) == 0)
            return name;
    }
    return NULL;
}

bool tl_counter_is_polled(const struct tl_counter_record *counter) {
    return polled_name_of(counter) != NULL;
}

static struct tl_cell cell_at(uint64_t start, uint64_t duration) {
    duration = TL_MIN(duration, UINT64_MAX - start);
    return (struct tl_cell){start, start + duration, 1, .chosen = {.rank = duration, start, duration}};
}

static void emit(const struct walking *walking, struct tl_track_name name, struct tl_cell cell) {
    if (name.thread) name.process = tl_capture_thread(walking->capture, name.thread)->process;
    walking->visitor->visit(walking->visitor->context, &name, &cell);
}

static void plot(const struct walking *walking, struct tl_track_name name, struct tl_cell cell,
                 double value) {
    for (size_t i = 0; i < TL_CELL_FIGURES; i++) cell.figures[i] = value;
    if (isfinite(value)) emit(walking, name, cell);
}

/* Only changes are written, so a total stood still at each poll that recorded only other counters. */
static void plot_growth(struct walking *walking, struct tl_track_name name, struct total *total,
                        uint64_t time, double value) {
    struct polls *polls = &walking->polls.items[name.process < walking->polls.count ? name.process : 0];
    if (time > polls->latest) *polls = (struct polls){time, polls->latest};
    uint64_t start = TL_MAX(total->time, polls->before);
    if (total->was_read && time > start) {
        double seconds = (double)TL_MAX(tl_capture_ns(walking->capture, time - start), 1U) / 1e9;
        if (start > total->time) plot(walking, name, cell_at(total->time, start - total->time), 0);
        plot(walking, name, cell_at(start, time - start), (value - total->value) / seconds);
    }
    *total = (struct total){true, true, time, value};
}

static void take_counter(struct walking *walking, const struct tl_event *event) {
    const struct tl_counter_record *counter = tl_capture_counter(walking->capture, event->counter.id);
    if (!counter->id) return;
    union tl_number number = event->counter.value;
    double value = counter->type == TL_COUNTER_REAL ? number.real : (double)number.integer;
    struct tl_track_name name = {TL_TRACK_COUNTER, counter->process, 0, counter->id, .key = counter->id};
    struct total *total = counter->id < walking->totals.count ? &walking->totals.items[counter->id] : NULL;
    if (!total || !total->is_total) {
        plot(walking, name, cell_at(event->time, 0), value);
        return;
    }
    name.kind = TL_TRACK_RATE;
    plot_growth(walking, name, total, event->time, value);
}

/* Arguments, results and costs belong to their calls. */
static void take_value(const struct walking *walking, const struct tl_event *event) {
    const struct tl_value_event *value = &event->value;
    if (!tl_value_is_placed(value)) return;
    struct tl_cell cell = cell_at(event->time, 0);
    if (value->type == TL_VALUE_STRING) {
        char *text = tl_strndup(value->data.size ? value->data.data : "", value->data.size);
        cell.chosen.detail = value->site;
        cell.chosen.text = text;
        emit(walking, (struct tl_track_name){TL_TRACK_INSTANTS, event->process, .thread = event->thread},
             cell);
        tl_free(text);
        return;
    }
    const char *label = tl_capture_site(walking->capture, value->site)->name;
    struct tl_track_name name = {TL_TRACK_VALUE, event->process, 0, value->site, value->id, label};
    for (size_t i = 0; i < tl_value_length(value->type, value->data); i++)
        plot(walking, name, cell, (double)tl_value_element(value->type, value->data, i));
}

/* Fills in the cell and the kind of track. False if the event is on none. */
static bool describe(const struct tl_capture *capture, const struct tl_event *event,
                     struct tl_track_name *name, struct tl_cell *cell) {
    double ns = event->duration ? (double)tl_capture_ns(capture, event->duration) : 0;
    switch (event->kind) {
    case TL_EVENT_SWITCH:
        name->kind = TL_TRACK_SWITCHES;
        cell->figures[event->off_cpu.reason <= TL_SWITCH_PREEMPTED ? event->off_cpu.reason : 0] = ns;
        cell->chosen.detail = event->off_cpu.stack;
        cell->chosen.text = *event->off_cpu.next_name ? event->off_cpu.next_name : NULL;
        return true;
    case TL_EVENT_SAMPLE:
        name->kind = TL_TRACK_SAMPLES;
        cell->figures[0] = (double)event->sample.period;
        cell->figures[1] = !event->sample.stack && event->sample.period;
        cell->chosen.detail = event->sample.stack;
        cell->chosen.rank = event->sample.stack != 0;
        return true;
    case TL_EVENT_GC_PHASE:
        *name = (struct tl_track_name){TL_TRACK_PAUSES, .process = event->process};
        cell->figures[0] = ns;
        cell->chosen.detail = event->gc.generation;
        return event->gc.phase == TL_GC_PAUSE;
    case TL_EVENT_IO:
        name->kind = TL_TRACK_IO;
        cell->figures[0] = ns;
        cell->figures[event->io.operation == TL_IO_READ ? 1 : 2] = (double)event->io.bytes;
        cell->chosen.detail = event->io.error << IO_ERROR_SHIFT | event->io.operation;
        cell->chosen.text = event->io.path;
        return event->io.operation <= TL_IO_SYNC;
    case TL_EVENT_INSTANT:
        name->kind = TL_TRACK_INSTANTS;
        cell->chosen.detail = event->note.site;
        cell->chosen.text = event->note.text;
        return true;
    case TL_EVENT_LOG:
        name->kind = TL_TRACK_LOGS;
        cell->chosen.rank = cell->chosen.detail = event->log.severity;
        cell->chosen.text = event->log.text;
        return true;
    default: return false;
    }
}

static void walk_events(struct walking *walking, const struct tl_selection *selection, uint32_t events) {
    struct tl_off_cpu_walk *walk = tl_off_cpu_walk_new(walking->capture, selection, events);
    for (const struct tl_event *event; (event = tl_off_cpu_walk_next(walk, NULL));) {
        struct tl_track_name name = {.process = event->process, .thread = event->thread};
        struct tl_cell cell = cell_at(event->time, event->duration);
        if (event->kind == TL_EVENT_COUNTER)
            take_counter(walking, event);
        else if (event->kind == TL_EVENT_VALUE)
            take_value(walking, event);
        else if (event->kind == TL_EVENT_HEAP_SIZE)
            plot(walking, (struct tl_track_name){TL_TRACK_MANAGED_HEAP, .process = event->process}, cell,
                 (double)(event->heap.used ? event->heap.used : event->heap.reserved));
        else if (describe(walking->capture, event, &name, &cell))
            emit(walking, name, cell);
    }
    tl_off_cpu_walk_free(walk);
}

void tl_walk_event_cells(const struct tl_capture *capture, const struct tl_selection *selection,
                         uint32_t events, const struct tl_cell_visitor *visitor) {
    walk_events(&(struct walking){capture, .visitor = visitor}, selection, events);
}

static void take_frame(void *context, const struct tl_frame *frame) {
    const struct walking *walking = context;
    struct tl_cell cell = cell_at(frame->start, frame->duration);
    cell.figures[0] = (double)tl_capture_ns(walking->capture, frame->duration);
    cell.chosen.detail = frame->site;
    emit(walking,
         (struct tl_track_name){TL_TRACK_FRAMES, 0, frame->thread, frame->site, .key = frame->series}, cell);
}

static void take_heap_size(void *walking, uint32_t process, uint64_t time, uint64_t bytes) {
    plot(walking, (struct tl_track_name){TL_TRACK_HEAP, .process = process}, cell_at(time, 0), (double)bytes);
}

static int by_time(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_loss_record *)left)->time,
                      ((const struct tl_loss_record *)right)->time);
}

static void walk_losses(const struct walking *walking) {
    TL_ARRAY(struct tl_loss_record) losses = {0};
    TL_EACH (loss, &tl_capture_catalog(walking->capture)->losses)
        if (loss->events) TL_PUSH(&losses, *loss);
    TL_SORT(&losses, by_time);
    TL_EACH (loss, &losses) {
        struct tl_cell cell = cell_at(loss->time, 0);
        cell.figures[0] = (double)loss->events;
        emit(walking, (struct tl_track_name){TL_TRACK_LOSSES, .thread = loss->thread}, cell);
    }
    TL_RELEASE(&losses);
}

static void walk_not_kept(const struct walking *walking) {
    struct tl_run_totals totals;
    if (!tl_run_totals_read(walking->capture, &totals)) return;
    uint64_t since = 0;
    for (size_t i = 0; i <= totals.kept.count; i++) {
        bool is_last = i == totals.kept.count;
        uint64_t until = is_last ? tl_capture_length(walking->capture) : totals.kept.items[i].since;
        if (since < until)
            emit(walking, (struct tl_track_name){.kind = TL_TRACK_NOT_KEPT}, cell_at(since, until - since));
        if (!is_last) since = totals.kept.items[i].until;
    }
    tl_run_totals_release(&totals);
}

void tl_walk_all_cells(const struct tl_capture *capture, const struct tl_cell_visitor *visitor) {
    struct walking walking = {capture, .visitor = visitor};
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    TL_EXTEND(&walking.totals, catalog->counters.count + 1);
    TL_EXTEND(&walking.polls, catalog->processes.count + 1);
    TL_EACH (counter, &catalog->counters) {
        const struct tl_polled_name *polled = polled_name_of(counter);
        if (polled && counter->id < walking.totals.count)
            walking.totals.items[counter->id].is_total = polled->is_total;
    }
    walk_not_kept(&walking);
    walk_losses(&walking);
    tl_walk_frames(capture, &TL_SELECT_ALL, take_frame, &walking);
    tl_walk_heap_sizes(capture, take_heap_size, &walking);
    uint32_t events = 0;
    for (enum tl_track_kind kind = 0; kind < TL_TRACK_KINDS; kind++) events |= tl_track_events(kind);
    walk_events(&walking, &TL_SELECT_ALL, events);
    TL_RELEASE(&walking.totals);
    TL_RELEASE(&walking.polls);
}
